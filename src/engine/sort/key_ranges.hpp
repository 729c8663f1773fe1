// The splitter search of a sample sort: a binary search on a word of each key, and a trie of such
// searches where splitters share that word.
#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "engine/table.hpp"

namespace twinfold::cpu {

/// Cuts an order of keys at some of them. Range 2i + 1 is cut i alone, and the even ranges lie
/// between. A frequent key is sure to be a cut, so it needs no grouping and crowds no range.
class key_ranges {
 public:
  /// `cuts` are in order, and all differ.
  key_ranges(std::span<const bytes> cuts, const detail::key_order& order);

  std::size_t size() const { return 2 * cuts_.size() + 1; }
  bytes cut(std::size_t index) const { return cuts_[index]; }

  /// `Range` is an unsigned integer of 16 or 32 bits that can count them all.
  template <class Range>
  void find(const detail::sized_column& keys, std::size_t count, Range* ranges) const;

 private:
  /// Neighbouring cuts, told apart by their heads after the `depth` bytes that they all share.
  struct node {
    std::size_t depth = 0;
    std::vector<detail::word> heads;    // Each once, and then one that is larger than all.
    std::vector<std::uint32_t> firsts;  // The first cut with each head, and then the end.
    std::vector<std::uint32_t> below;   // The node for the cuts of each head, or 0.
  };

  /// A key on its way down the trie.
  struct search;

  std::uint32_t add_node(std::size_t first, std::size_t end);
  bool has_prefix_of(const node& at, bytes key) const;
  bool settle(search& asked, std::size_t index) const;
  std::size_t search_one_level(std::span<search> open, auto* ranges) const;
  std::size_t find_by_comparing(bytes key) const;

  detail::key_order order_;
  std::string text_;
  std::vector<bytes> cuts_;
  std::vector<node> nodes_;  // None for a job's own order.
};

}  // namespace twinfold::cpu
