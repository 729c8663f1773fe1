#include "schedule/search/named.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "schedule/search/dualpipe.hpp"
#include "schedule/search/slot_grid.hpp"

namespace twinfold::detail {
namespace {

/// The papers' schedules, which differ in how far forwards run ahead and weight gradients behind.
rank_orders staggered_orders(const pipeline& model, int depth, op_kind backward) {
  const int p = model.ranks();
  const int m = model.microbatches;
  rank_orders orders(p);
  for (int r = 0; r < p; ++r) {
    const auto add = [&](op_kind kind, int k) {
      if (k >= 0 && k < m) orders[r].push_back({kind, r, k});
    };
    const int ahead = std::min(m, depth * (p - 1 - r));
    const int behind = std::min(m, depth * r);
    orders[r].reserve(backward == op_kind::backward ? 2 * m : 3 * m);
    for (int k = -ahead; k < m + behind; ++k) {
      add(op_kind::forward, k + ahead);
      add(backward, k);
      if (backward != op_kind::backward) add(op_kind::backward_weight, k - behind);
    }
  }
  return orders;
}

rank_orders gpipe_orders(const pipeline& model) {
  rank_orders orders(model.ranks());
  for (int r = 0; r < model.ranks(); ++r)
    for (const op_kind kind : {op_kind::forward, op_kind::backward})
      for (int k = 0; k < model.microbatches; ++k) orders[r].push_back({kind, r, k});
  return orders;
}

rank_orders one_f_one_b_orders(const pipeline& model) {
  return staggered_orders(model, 1, op_kind::backward);
}

rank_orders zb_h1_orders(const pipeline& model) {
  return staggered_orders(model, 1, op_kind::backward_input);
}

rank_orders zb_h2_orders(const pipeline& model) {
  return staggered_orders(model, 2, op_kind::backward_input);
}

/// A rank takes a round of microbatches through one of its stages, and then through the next. Each
/// rank runs `depth` more forwards ahead than the one after it.
rank_orders looped_orders(const pipeline& model, int depth, op_kind backward) {
  const int p = model.ranks();
  const int laps = model.stage_count() / p;
  const int steps = laps * model.microbatches;
  const int round = interleaved_round(p, model.microbatches);
  rank_orders orders(p);
  for (int r = 0; r < p; ++r) {
    const auto add = [&](op_kind kind, int step) {
      if (step < 0 || step >= steps) return;
      const int lap = step / round % laps;
      orders[r].push_back({kind, (kind == op_kind::forward ? lap : laps - 1 - lap) * p + r,
                           step / (laps * round) * round + step % round});
    };
    const int ahead = std::min(steps, (laps - 1) * round + depth * (p - 1 - r));
    orders[r].reserve((backward == op_kind::backward ? 2 : 3) * steps);
    for (int step = -ahead; step < steps + r; ++step) {
      add(op_kind::forward, step + ahead);
      add(backward, step);
      if (backward != op_kind::backward) add(op_kind::backward_weight, step - r);
    }
  }
  return orders;
}

rank_orders interleaved_orders(const pipeline& model) {
  return looped_orders(model, 2, op_kind::backward);
}

rank_orders interleaved_zb_orders(const pipeline& model) {
  return looped_orders(model, 1, op_kind::backward_input);
}

/// The memory of rank 0 of those, rounded up.
int looped_memory(int depth, int p, int m, int laps) {
  return ((laps - 1) * interleaved_round(p, m) + depth * (p - 1) + laps) / laps;
}

rank_orders paired_orders(const pipeline& model) {
  const int p = model.ranks();
  slot_pattern pattern{.stages = {}, .offsets = {0, 2}, .lifts_last_weights = false};
  for (int r = 0; r < p; ++r) pattern.stages.push_back({r, 2 * p - 1 - r});
  return repeat_pattern(model, pattern);
}

/// `slots_of_rank` gives the four slots of microbatch 0, in the order that it passes the rank.
rank_orders v_orders(const pipeline& model, std::array<int, 4> (*slots_of_rank)(int p, int r)) {
  slot_pattern pattern;
  pattern.stages.resize(model.stages.size());
  for (int r = 0; r < model.ranks(); ++r) {
    const std::array<int, 4> slots = slots_of_rank(model.ranks(), r);
    pattern.stages[r] = {slots[0], slots[3]};
    pattern.stages[model.stage_count() - 1 - r] = {slots[1], slots[2]};
  }
  return repeat_pattern(model, pattern);
}

rank_orders zb_v_orders(const pipeline& model) {
  return v_orders(model, [](int p, int r) {
    return std::array{4 * r, 6 * p - 5 - 2 * r, 6 * p - 4 + 4 * r, 12 * p - 9 - 2 * r};
  });
}

rank_orders v_half_orders(const pipeline& model) {
  return v_orders(model, [](int p, int r) {
    const int gap = p % 2 == 0 ? 3 : 0;
    return std::array{2 * r, 3 * p - 2 - r, 3 * p - 1 + gap + 2 * r, 6 * p - 2 + gap - r};
  });
}

rank_orders v_min_orders(const pipeline& model) {
  return v_orders(model, [](int p, int r) {
    const int gap = p % 3 == 0 ? 2 : 0;
    return std::array{r, 2 * p - 1 - r, 2 * p + gap + r, 4 * p - 1 + gap - r};
  });
}

template <auto Orders>
op_orders in_turn(const pipeline& model) {
  return {Orders(model)};
}

constexpr backward_mode whole_backward = backward_mode::fused;
constexpr backward_mode split_backward = backward_mode::split;

constexpr named_schedule schedules[] = {
    {"gpipe", straight_layout, whole_backward, in_turn<gpipe_orders>,
     [](int, int m, int) { return m; }},
    {"1f1b", straight_layout, whole_backward, in_turn<one_f_one_b_orders>,
     [](int p, int, int) { return p; }},
    {"interleaved", interleaved_layout, whole_backward, in_turn<interleaved_orders>,
     [](int p, int m, int laps) { return looped_memory(2, p, m, laps); }},
    {"zb-h1", straight_layout, split_backward, in_turn<zb_h1_orders>,
     [](int p, int, int) { return p; }},
    {"zb-h2", straight_layout, split_backward, in_turn<zb_h2_orders>,
     [](int p, int, int) { return 2 * p - 1; }},
    {"paired", straight_layout, split_backward, in_turn<paired_orders>,
     [](int p, int, int) { return 2 * (p / 3) + 2; }},
    {"zb-v", v_layout, split_backward, in_turn<zb_v_orders>, [](int p, int, int) { return p; }},
    {"v-half", v_layout, split_backward, in_turn<v_half_orders>,
     [](int p, int, int) { return p / 2 + 1; }},
    {"v-min", v_layout, split_backward, in_turn<v_min_orders>,
     [](int p, int, int) { return (p + 4) / 3; }},
    {"interleaved-zb", interleaved_layout, split_backward, in_turn<interleaved_zb_orders>,
     [](int p, int m, int laps) { return looped_memory(1, p, m, laps); }},
    {"dualpipev", v_layout, split_backward, dualpipe_v_orders,
     [](int p, int, int) { return p + 1; }, 0.5},
};

}  // namespace

int interleaved_round(int ranks, int microbatches) {
  return microbatches / std::max(1, microbatches / ranks);
}

bool named_schedule::runs_on(stage_layout given) const {
  return layout == interleaved_layout ? given.stages_per_rank > 1 && !given.zigzags
                                      : given == layout;
}

timed_plan named_schedule::timed_on(const plan_options& options, stage_layout given) const {
  pipeline model(options, stage_ranks(given, options.ranks));
  timed_orders timed = simulate(model, orders(model));
  return {std::move(model), std::move(timed)};
}

std::optional<usage_error> named_schedule::objection(int ranks, int microbatches) const {
  if (orders == dualpipe_v_orders && microbatches < 2 * ranks)
    return usage_error(
        fmt::format("{} needs a microbatch for each of its {} stages", name, 2 * ranks),
        fmt::format("Give --microbatches {} or more.", 2 * ranks));
  const int rounds = std::max(1, microbatches / ranks);
  if (layout != interleaved_layout || microbatches % rounds == 0) return {};
  return usage_error(
      fmt::format("{} needs equal rounds, and {} microbatches on {} ranks make {} unequal ones",
                  name, microbatches, ranks, rounds),
      fmt::format("Give --microbatches {} or {}.", rounds * ranks, (rounds + 1) * ranks));
}

std::span<const named_schedule> all_named_schedules() { return schedules; }

const named_schedule* find_named_schedule(std::string_view name) {
  const auto* found = std::ranges::find(schedules, name, &named_schedule::name);
  return found == std::end(schedules) ? nullptr : found;
}

}  // namespace twinfold::detail

namespace twinfold {

std::vector<std::string> named_schedules() {
  std::vector<std::string> names;
  for (const detail::named_schedule& each : detail::schedules) names.emplace_back(each.name);
  return names;
}

}  // namespace twinfold
