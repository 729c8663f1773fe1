// First come the named schedules and list scheduling, which often reach the lower bound. Only then
// is any effort spent.
#include "schedule/search/search.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "schedule/search/dualpipe.hpp"
#include "schedule/search/greedy.hpp"
#include "schedule/search/lower_bound.hpp"
#include "schedule/search/named.hpp"
#include "schedule/search/starts.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

/// Whether the named schedule might fit equal stages and be better than `rival`.
bool is_promising(const named_schedule& named, const pipeline& model, const plan_options& options,
                  double rival) {
  const double limit = memory_limit(options);
  const int stages_per_rank = model.stage_count() / model.ranks();
  if (named.least_activations(model.ranks(), model.microbatches, stages_per_rank) > limit)
    return false;
  const double most = named.most_activations(model.ranks(), model.microbatches, stages_per_rank);
  return rival == never ||
         is_below(model.overlap_ratio.value_or(1) *
                      lower_bound(model, std::min(most, limit), *options.minimize),
                  rival);
}

/// The named schedule, unless it does not fit or cannot be better than `rival`.
std::optional<timed_orders> try_named(const named_schedule& named, const pipeline& model,
                                      const plan_options& options, double rival) {
  if (named.objection(model.ranks(), model.microbatches) ||
      (!model.counts_bytes && !is_promising(named, model, options, rival)))
    return {};
  timed_orders timed = simulate(model, named.orders(model));
  if (!model.fits(timed.highest_peak(), memory_limit(options))) return {};
  return timed;
}

/// The annealer knows nothing of overlaps.
bool can_start_search(const named_schedule& named) { return named.orders != dualpipe_v_orders; }

/// Takes a named schedule that is in the range and better, and that the search could not start
/// from.
void try_other_named(const plan_options& options, const search_range& range, search_result& found) {
  for (const named_schedule& named : all_named_schedules())
    for (const stage_layout layout : range.layouts_of(named)) {
      if (can_start_search(named) && std::ranges::count(range.layouts(), layout) != 0) continue;
      const pipeline model(options, stage_ranks(layout, options.ranks));
      const double rival = found.timed.value(*options.minimize);
      std::optional<timed_orders> timed = try_named(named, model, options, rival);
      if (!timed || !is_below(timed->value(*options.minimize), rival)) continue;
      const double bound = std::min(
          found.lower_bound, timed->value(*options.minimize) / model.overlap_ratio.value_or(1));
      found = {{model, std::move(*timed)}, bound};
    }
}

}  // namespace

void enter_first_plans(const search_space& space, const plan_options& options,
                       tournament_host& host) {
  const pipeline& model = space.model;
  for (const named_schedule& named : all_named_schedules()) {
    const auto is_placed = [&](stage_layout layout) {
      return named.runs_on(layout) && model.has_layout(layout);
    };
    const int stages_per_rank = model.stage_count() / model.ranks();
    if (!host.is_open(space) || !can_start_search(named) ||
        (model.fuses && named.backward == backward_mode::split) ||
        !(is_placed({stages_per_rank, true}) || is_placed({stages_per_rank, false})))
      continue;
    const auto timed = try_named(named, model, options, host.best().plan.value);
    if (!timed) continue;
    lane_orders orders = space.to_lanes(timed->orders);
    if (model.splits_freely() || space.fits(orders))
      host.enter({&space, {std::move(orders), timed->value(*options.minimize)}});
  }
  const auto is_within = [&](double gap) {
    return at_most(host.best().plan.value, space.bound * (1 + gap));
  };
  if (is_within(0.001)) return;
  host.enter({&space, greedy_plan(space, {})});
  if (is_within(0.01)) return;
  // The limit may lie between those of the named schedules.
  random_numbers random(0);
  if (std::optional<lane_orders> periodic = random_periodic_start(space, random)) {
    const double value = simulate(model, {space.to_ops(*periodic)}).value(*options.minimize);
    host.enter({&space, {std::move(*periodic), value}});
  }
}

search_result search(const plan_options& options, const search_range& range, const context& ctx) {
  std::vector<search_space> spaces;
  for (const stage_layout layout : range.layouts())
    spaces.emplace_back(pipeline(options, stage_ranks(layout, options.ranks)),
                        memory_limit(options), *options.minimize);
  std::ranges::stable_sort(spaces, is_below, &search_space::bound);

  tournament_host host(spaces, context_state::of(ctx));
  for (const search_space& space : spaces) enter_first_plans(space, options, host);
  host.spend(options.effort);

  const search_space& winner = *host.best().space;
  search_result found{
      {winner.model, simulate(winner.model, {winner.to_ops(host.best().plan.orders)})},
      spaces.front().bound};
  try_other_named(options, range, found);
  return found;
}

}  // namespace twinfold::detail
