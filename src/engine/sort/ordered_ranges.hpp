// The ordering stage. Sampled keys split the groups into ranges that fit a core's cache; each range
// is then sorted by itself, and can be formatted while its entries are still in that cache.
#pragma once
#include <memory>
#include <vector>

#include "engine/sort/placed_ranges.hpp"
#include "engine/sort/range_sorter.hpp"
#include "engine/sort/shuffled_ranges.hpp"

namespace twinfold::detail {

/// Copies share their entries.
class ordered_ranges {
 public:
  struct alignas(64) workspace {
    range_sorter sorter;
    word_buffer loaded;
    std::vector<const word*> entries;
  };

  ordered_ranges(group_set groups, entry_order order, const run_scope& scope,
                 range_owners owners = range_owners::in_turn);

  /// Those of all ranks.
  const std::vector<range_facts>& facts() const { return shuffled_ ? shuffled_->facts() : facts_; }
  /// The numbers of this rank's ranges.
  const std::vector<std::size_t>& own() const { return own_; }

  /// The entries of an own range in order, valid until `space` is used again. Equal sort
  /// keys share a range.
  std::span<const word* const> sorted(std::size_t range, workspace& space) const;

 private:
  bool place(const group_set& groups, const run_scope& scope);

  group_set groups_;  // With no blocks, where they were shuffled.
  entry_order order_;
  std::shared_ptr<const shuffled_ranges> shuffled_;
  std::shared_ptr<const placed_ranges> placed_;
  std::vector<range_facts> facts_;
  std::vector<std::size_t> own_;
};

}  // namespace twinfold::detail
