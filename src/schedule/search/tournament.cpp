// In a tournament many starts are annealed briefly, and the best few for ever longer. The first is
// short, since most searches soon reach the bound, and each later one has the best plan so far too.
#include "schedule/search/tournament.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <functional>
#include <utility>

#include "schedule/search/annealer.hpp"
#include "schedule/search/starts.hpp"

namespace twinfold::detail {
namespace {

constexpr double most_sweeps_per_op = 1000;  // A small plan has few states, and needs less.
constexpr double shortest_tournament = 1.0 / 16;
constexpr double longest_tournament = 16;
constexpr int thinning = 4;         // One entrant in so many goes on to the next round.
constexpr int sweeps_to_start = 4;  // What making a start and timing it cost.
constexpr int sweeps_for_first_plans = 16;
constexpr int sweeps_to_polish = 3;
constexpr double widest_smoothing = 1.5;  // In usual costs.
constexpr std::size_t most_ops_to_polish = 1'000'000;

/// The mean cost of an op on the busiest rank.
double usual_cost(const search_space& space) {
  return space.period * space.model.ranks() / static_cast<double>(space.lanes.size());
}

/// A plan that is many ops from the bound needs shaking up. One that is near it would only be
/// spoilt, as would any that has few sweeps in which to settle. A small one settles from any heat.
heat starting_heat(const search_space& space, double value, int sweeps, random_numbers& random) {
  const double cost = usual_cost(space);
  const double for_gap = std::min(0.3 * cost, 0.15 * std::sqrt((value - space.bound) * cost));
  const double for_size = 100 * cost / static_cast<double>(space.model.op_count());
  const double scale = std::min(1.0, std::sqrt(sweeps / 30.0));
  const double draw = random.uniform(0.3, 1);
  return {.temperature = scale * std::max(for_gap, for_size) * draw * draw,
          .smoothing = scale * cost * random.uniform(0.1, widest_smoothing)};
}

/// Cools evenly to nothing, and keeps the best that it sees. `goes_on` is asked before each sweep.
void anneal(entrant& each, int sweeps, const std::function<heat()>& first_heat,
            random_numbers& random, const std::function<bool()>& goes_on) {
  const search_space& space = *each.space;
  annealer state(space, each.plan.orders, random);
  each.plan.value = state.value();
  if (!is_below(space.bound, state.value())) return;
  const heat first = first_heat();
  for (int left = sweeps; left > 0 && is_below(space.bound, each.plan.value) && goes_on(); --left) {
    const double part = (left - 1.0) / sweeps;
    state.sweep({first.temperature * part, first.smoothing * part});
    if (is_below(state.value(), each.plan.value)) each.plan = {state.orders(), state.value()};
  }
}

void lower_to(std::atomic<std::size_t>& least, std::size_t value) {
  for (std::size_t seen = least; value < seen;) least.compare_exchange_weak(seen, value);
}

}  // namespace

tournament_host::tournament_host(std::span<const search_space> spaces, context_state& context)
    : context_(context) {
  for (const search_space& space : spaces) {
    spaces_.push_back(&space);
    lowest_bound_ = std::min(lowest_bound_, space.bound);
  }
}

void tournament_host::enter(entrant first) { note(firsts_.emplace_back(std::move(first))); }

void tournament_host::note(const entrant& each) {
  if (is_below(each.plan.value, best_.plan.value)) best_ = each;
}

void tournament_host::polish() {
  if (!is_open(*best_.space) || best_.space->model.op_count() > most_ops_to_polish) return;
  random_numbers random(tasks_begun_++);
  const auto gentle = [&] {
    return heat{.smoothing = widest_smoothing * usual_cost(*best_.space)};
  };
  anneal(best_, sweeps_to_polish, gentle, random, [] { return true; });
}

void tournament_host::qualify(double effort, std::size_t kept) {
  constexpr double fewest_sweeps = 8;
  std::vector<entrant> field = std::move(firsts_);
  const auto thin_to = [&](std::size_t count) {
    std::erase_if(field, [&](const entrant& each) { return !is_open(*each.space); });
    std::ranges::stable_sort(field, {}, [](const entrant& each) { return each.plan.value; });
    field.resize(std::min(field.size(), count));
  };
  double ops = 0;
  for (const entrant& each : field)
    ops = std::max(ops, static_cast<double>(each.space->model.op_count()));
  thin_to(field.size());
  int rounds = 0;
  for (std::size_t count = field.size(); count > kept; count /= thinning) ++rounds;

  effort_ = effort;
  effort_of_round_ = effort / std::max(rounds, 1);
  const double sweeps = effort_of_round_ * visits_per_effort / ops;
  thin_to(std::max(kept, static_cast<std::size_t>(sweeps / fewest_sweeps)));
  for (; field.size() > kept; spent_ += effort_of_round_) {
    const double each = std::min(sweeps / static_cast<double>(field.size()), 10 * ops);
    const std::size_t next = std::max(kept, field.size() / thinning);
    hold_round(field, static_cast<int>(each));
    thin_to(next);
  }
  firsts_ = std::move(field);
  spaces_.clear();
  for (const entrant& each : firsts_)
    if (std::ranges::count(spaces_, each.space) == 0) spaces_.push_back(each.space);
}

void tournament_host::spend(double effort) {
  if (effort > 0) polish();
  const auto ops = static_cast<double>(best_.space->model.op_count());
  effort_ = effort - sweeps_for_first_plans * ops / visits_per_effort;
  for (double left = effort_; left > 0 && !open_spaces().empty();) {
    spent_ = effort_ - left;
    const double share =
        std::min(std::clamp(3 * spent_, shortest_tournament, longest_tournament), left);
    hold_tournament(share);
    left -= share;
  }
}

std::vector<const search_space*> tournament_host::open_spaces() const {
  std::vector<const search_space*> open;
  for (const search_space* space : spaces_)
    if (is_open(*space)) open.push_back(space);
  return open;
}

// Up to half are known plans. The rest have only a space, and make their own start.
std::vector<entrant> tournament_host::draw_field(std::size_t count) const {
  std::vector<entrant> field;
  if (is_open(*best_.space)) field.push_back(best_);
  for (const entrant& each : firsts_)
    if (field.size() < count / 2 && is_open(*each.space) &&
        is_below(best_.plan.value, each.plan.value))
      field.push_back(each);
  const std::vector<const search_space*> open = open_spaces();
  for (std::size_t i = 0; field.size() < count; ++i) field.push_back({open[i % open.size()]});
  return field;
}

void tournament_host::hold_tournament(double effort) {
  double ops = 0;
  for (const search_space* space : open_spaces())
    ops = std::max(ops, static_cast<double>(space->model.op_count()));
  const double sweeps = effort * std::min(visits_per_effort / ops, most_sweeps_per_op * ops);
  const double fewest_sweeps = std::max(2.0 * sweeps_to_start, 0.3 * std::sqrt(sweeps));
  // One long run settles in one rhythm, so more sweeps also buy more finalists.
  int count = std::max(2, static_cast<int>(std::sqrt(sweeps) / 16));
  int rounds = 1;
  if (sweeps < count * fewest_sweeps) return;
  for (; sweeps / (rounds + 1) >= count * thinning * fewest_sweeps; ++rounds) count *= thinning;

  std::vector<entrant> field = draw_field(count);
  effort_of_round_ = effort / rounds;
  for (int round = 0; round < rounds && !field.empty(); ++round) {
    hold_round(field,
               static_cast<int>(sweeps / rounds / count) - (round == 0 ? sweeps_to_start : 1));
    std::erase_if(field, [&](const entrant& each) { return !is_open(*each.space); });
    std::ranges::stable_sort(field, {}, [](const entrant& each) { return each.plan.value; });
    count /= thinning;
    field.resize(std::min<std::size_t>(field.size(), count));
    spent_ += effort_of_round_;
  }
}

void tournament_host::hold_round(std::vector<entrant>& field, int sweeps) {
  // An entrant that reaches the lowest bound ends those after it, which could only tie.
  std::atomic<std::size_t> first_optimal = field.size();
  std::atomic<std::uint64_t> sweeps_done = 0;
  const double effort_of_sweep = effort_of_round_ / sweeps / static_cast<double>(field.size());
  const auto report = [&] {
    constexpr std::uint64_t parts = 1000;
    const double spent = spent_ + effort_of_sweep * static_cast<double>(sweeps_done++);
    context_.report({"searching", static_cast<std::uint64_t>(parts * spent / effort_), parts});
  };

  context_.threads().for_each(field.size(), [&](std::size_t i) {
    if (first_optimal < i) return;
    entrant& each = field[i];
    random_numbers random(tasks_begun_ + i);
    if (each.plan.orders.empty()) each.plan.orders = random_start(*each.space, random);
    const auto first_heat = [&] {
      return starting_heat(*each.space, each.plan.value, sweeps, random);
    };
    anneal(each, sweeps, first_heat, random, [&] {
      report();
      return first_optimal > i;
    });
    if (!is_below(lowest_bound_, each.plan.value)) lower_to(first_optimal, i);
  });
  tasks_begun_ += field.size();
  field.resize(std::min(field.size(), first_optimal + 1));
  for (const entrant& each : field) note(each);
}

}  // namespace twinfold::detail
