#pragma once
#include <hwy/contrib/sort/vqsort.h>

#include <cstdint>
#include <span>
#include <vector>

#include "engine/group_set.hpp"
#include "engine/sort/entry_order.hpp"

namespace twinfold::detail {

/// Sorts as many entries as fit a core's cache. They lie on more pages than a core can keep track
/// of, so it works on copies. It keeps its buffers from one range to the next.
class range_sorter {
 public:
  /// Returns copies of some `entries` of `groups`, which last until the next call. Repeated keys
  /// are combined, and other entries with equal sort keys end up together, in any order.
  std::span<const word* const> sort(std::span<const word* const> entries, const group_set& groups,
                                    const entry_order& order);

 private:
  struct keyed_entry {
    std::size_t copy_offset;
    std::size_t key_offset;
    std::size_t key_size;
  };

  /// A stretch of `order_` whose keys agree in their first `depth` bytes.
  struct tie {
    std::size_t begin;
    std::size_t end;
    std::size_t depth;
  };

  void copy_in(std::span<const word* const> entries, const group_set& groups,
               const entry_order& order, std::size_t enough);
  std::size_t bytes_likely_to_decide(std::span<const word* const> entries,
                                     const entry_order& order);
  void add_key(const word* entry, std::size_t enough, const entry_order& order, keyed_entry& keyed);
  void break_ties();
  void complete_equal_keys(std::size_t enough, const entry_order& order);
  word* copy_of(word item) const;
  std::string_view key_after(word item, std::size_t depth) const;
  void find_equal_keys(tie sorted);
  void sort_few(tie few);
  void sort_by_next_bytes(tie many);
  void sort_words(std::span<word> items, int splits_left = 16);
  void combine_repeats(tie equal, const group_set& groups);

  byte_buffer copies_;
  byte_buffer keys_;
  std::vector<keyed_entry> keyed_;
  std::vector<word> order_;  // An index into `keyed_` in the low bits, under a few bytes of key.
  word index_mask_ = 0;
  std::size_t bytes_per_pass_ = 0;
  std::vector<tie> ties_;
  std::vector<tie> equal_keys_;
  std::vector<const word*> sorted_;
  hwy::Sorter sort_words_;
};

}  // namespace twinfold::detail
