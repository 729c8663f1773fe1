// Most partitions are settled by their bound, or in a few steps. So that a hard one cannot hold up
// the others, each round gives all that are left the same number of steps, and more than the last.
#include "schedule/cuts/exact_search.hpp"

#include <algorithm>

#include "schedule/search/branch_and_bound.hpp"
#include "schedule/search/lower_bound.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {

double search_all_partitions(const partition_range& range, std::span<const stage_layout> layouts,
                             timed_plan& best) {
  constexpr double steps_per_effort = 1e6;
  constexpr std::int64_t first_steps = 400;
  constexpr std::int64_t most_steps = 20'000'000;  // Each may be remembered.
  const double limit = memory_limit(range.options());
  const plan_objective objective = *range.options().minimize;

  std::vector<costed_partition> open;  // With their bounds.
  for (const stage_layout layout : layouts)
    range.for_each(layout, [&](const partition& parts) {
      const pipeline model = range.stack().model_of(parts);
      if (std::ranges::max(least_peaks(model, /*fuses=*/true)) <= limit)
        open.push_back({parts, lower_bound(model, limit, objective)});
    });
  std::ranges::stable_sort(open, {}, &costed_partition::cost);

  double steps_left = steps_per_effort * range.options().effort;
  for (std::int64_t steps = first_steps; steps <= most_steps; steps *= 6)
    for (costed_partition& each : open) {
      if (steps_left < 1 || !is_below(each.cost, best.timed.value(objective)) ||
          each.parts.cut.size() * range.options().microbatches > most_forwards_to_branch_on)
        continue;
      range.context().report({"searching"});
      const search_space space(range.stack().model_of(each.parts), limit, objective);
      branching_result found =
          branch_and_bound(space, best.timed.value(objective),
                           std::min(steps, static_cast<std::int64_t>(steps_left)));
      steps_left -= static_cast<double>(found.steps);
      if (found.is_complete) each.cost = found.value;
      if (!found.orders.empty())
        best = {space.model, simulate(space.model, {std::move(found.orders)}), each.parts};
    }
  return std::ranges::min(open, {}, &costed_partition::cost).cost;
}

}  // namespace twinfold::detail
