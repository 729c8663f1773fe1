// First come the named schedules and list scheduling, which often reach the lower bound. Only then
// is any effort spent.
#include "schedule/search/search.hpp"

#include <algorithm>
#include <optional>
#include <utility>

#include "schedule/search/greedy.hpp"
#include "schedule/search/lower_bound.hpp"
#include "schedule/search/named.hpp"
#include "schedule/search/starts.hpp"
#include "schedule/search/tournament.hpp"

namespace twinfold::detail {
namespace {

struct search_goal {
  double limit;
  plan_objective objective;
};

/// The named schedule, unless it does not fit or cannot be better than `rival`.
std::optional<timed_orders> try_named(const named_schedule& named, const pipeline& model,
                                      const search_goal& goal, double rival) {
  if (named.objection(model.ranks(), model.microbatches) ||
      named.least_activations(model.ranks(), model.microbatches) > goal.limit)
    return {};
  const double most = named.most_activations(model.ranks(), model.microbatches);
  if (rival != never &&
      !is_below(lower_bound(model, std::min(most, goal.limit), goal.objective), rival))
    return {};
  timed_orders timed = simulate(model, named.orders(model));
  if (!at_most(timed.highest_peak(), goal.limit)) return {};
  return timed;
}

void enter_first_plans(const search_space& space, const search_goal& goal, tournament_host& host) {
  for (const named_schedule& named : all_named_schedules()) {
    if (!space.model.has_layout(named.layout) || !host.is_open(space)) continue;
    if (const auto timed = try_named(named, space.model, goal, host.best().plan.value))
      host.enter({&space, {space.to_lanes(timed->orders), timed->value(goal.objective)}});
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
    const double value = simulate(space.model, space.to_ops(*periodic)).value(goal.objective);
    host.enter({&space, {std::move(*periodic), value}});
  }
}

void try_looped(const plan_options& options, const search_goal& goal, search_result& found) {
  const pipeline model(options, stage_ranks(stage_layout::looped, options.ranks));
  for (const named_schedule& named : all_named_schedules()) {
    if (named.layout != stage_layout::looped) continue;
    const double rival = found.timed.value(goal.objective);
    std::optional<timed_orders> timed = try_named(named, model, goal, rival);
    if (!timed || !is_below(timed->value(goal.objective), rival)) continue;
    const double bound = std::min(found.lower_bound, timed->value(goal.objective));
    found = {model, std::move(*timed), bound};
  }
}

}  // namespace

search_result search(const plan_options& options, std::span<const stage_layout> layouts,
                     const context& ctx) {
  const search_goal goal{options.max_activations.value_or(never),
                         options.minimize.value_or(plan_objective::makespan)};
  std::vector<search_space> spaces;
  for (const stage_layout layout : layouts)
    if (layout != stage_layout::looped)
      spaces.emplace_back(pipeline(options, stage_ranks(layout, options.ranks)), goal.limit,
                          goal.objective);
  if (is_below(spaces.back().bound, spaces.front().bound)) std::ranges::reverse(spaces);

  tournament_host host(spaces, context_state::of(ctx));
  for (const search_space& space : spaces) enter_first_plans(space, goal, host);
  host.spend(options.effort);

  const search_space& winner = *host.best().space;
  search_result found{winner.model, simulate(winner.model, winner.to_ops(host.best().plan.orders)),
                      spaces.front().bound};
  if (std::ranges::count(layouts, stage_layout::looped) != 0) try_looped(options, goal, found);
  return found;
}

}  // namespace twinfold::detail
