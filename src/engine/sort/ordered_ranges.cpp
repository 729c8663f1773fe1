#include "engine/sort/ordered_ranges.hpp"

#include <algorithm>
#include <utility>

namespace twinfold::detail {

ordered_ranges::ordered_ranges(group_set groups, entry_order order, const run_scope& scope,
                               range_owners owners)
    : groups_(groups.kind()), order_(std::move(order)) {
  if (scope.is_alone() && groups.is_in_memory() && place(groups, scope))
    groups_ = std::move(groups);
  else
    shuffled_ = std::make_shared<const shuffled_ranges>(std::move(groups), order_, owners, scope);
  for (std::size_t range = 0; range < facts().size(); ++range)
    if (facts()[range].owner == scope.ranks().rank()) own_.push_back(range);
}

/// Returns false where a range comes out too large, and the order could condense it.
bool ordered_ranges::place(const group_set& groups, const run_scope& scope) {
  const std::size_t scratch = scope.budget().scratch_per_thread();
  const set_size total{groups.size, groups.words()};
  const range_cuts cuts = choose_cuts(
      groups, order_, total, std::max(total.ranges_for_cache(), total.ranges_for(scratch)), scope);
  auto placed =
      std::make_shared<const placed_ranges>(groups, splitters(cuts.keys, order_), scope.threads());
  for (std::size_t range = 0; range <= cuts.keys.size(); ++range) {
    const set_size size = placed->size_of(range);
    if (order_.condense && size.entries > 1 && size.bytes_to_sort() > scratch) return false;
    facts_.push_back({0, range < cuts.keys.size() && cuts.is_inside_prefix[range], size});
  }
  placed_ = std::move(placed);
  return true;
}

std::span<const word* const> ordered_ranges::sorted(std::size_t range, workspace& space) const {
  space.entries.clear();
  if (placed_) placed_->list(range, space.entries);
  if (shuffled_)
    for (const auto block : shuffled_->load(range, space.loaded))
      for_each_entry(block, groups_.format,
                     [&](const word* entry) { space.entries.push_back(entry); });
  if (shuffled_ && !shuffled_->needs_sorting(range)) return space.entries;
  return space.sorter.sort(space.entries, groups_, order_);
}

}  // namespace twinfold::detail
