#include "engine/sort/ordered_ranges.hpp"

#include <algorithm>
#include <utility>

namespace twinfold::detail {

ordered_ranges::ordered_ranges(group_set groups, entry_order order, const run_scope& scope,
                               const range_options& options)
    : groups_{.format = groups.format, .combine_repeat = groups.combine_repeat},
      order_(std::move(order)) {
  if (scope.is_alone() && groups.is_in_memory()) {
    groups_ = std::move(groups);
    const set_size total{groups_.size, groups_.words()};
    const std::size_t count =
        std::max(total.ranges_for_cache(), total.ranges_for(scope.budget().scratch_per_thread()));
    const range_cuts cuts = choose_cuts(groups_, order_, total, count, scope);
    placed_ = std::make_shared<const placed_ranges>(groups_, splitters(cuts.keys, order_),
                                                    options.may_move_entries, scope.threads());
    for (std::size_t range = 0; range <= cuts.keys.size(); ++range) {
      const std::size_t entries = placed_->entries_in(range);
      facts_.push_back(
          {0,
           range < cuts.keys.size() && cuts.is_inside_prefix[range],
           {entries, entries * divide_up(total.words, std::max(total.entries, std::size_t{1}))}});
    }
  } else {
    shuffled_ =
        std::make_shared<const shuffled_ranges>(std::move(groups), order_, options.owners, scope);
  }
  for (std::size_t range = 0; range < facts().size(); ++range)
    if (facts()[range].owner == scope.ranks().rank()) own_.push_back(range);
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
