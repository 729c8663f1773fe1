// Named schedules on a model's layers. The order is given, and the partition is to be found.
#pragma once
#include <span>
#include <vector>

#include "schedule/cuts/partitions.hpp"
#include "schedule/search/search.hpp"

namespace twinfold::detail {

struct named_trial {
  const named_schedule* named;
  /// The cost is the time, or `cost_of_excess` where it does not fit.
  costed_partition best;
  costed_partition best_even;
};

/// Times the schedule on even cuts and a time-balanced one, recomputing what it must in order to
/// fit.
named_trial try_usual_cuts(const partition_range& range, const named_schedule& named,
                           stage_layout layout);

/// Searches on from the best of `trials`, which is not empty. Where nothing fits, the plan is the
/// smallest that was found, whatever the limit and the effort.
timed_plan best_named_plan(const partition_range& range, std::span<const named_trial> trials,
                           double effort);

timed_plan time_named(const layer_stack& stack, const named_schedule& named,
                      const partition& parts);

}  // namespace twinfold::detail
