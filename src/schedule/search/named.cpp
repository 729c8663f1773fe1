#include "schedule/search/named.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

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

int interleaved_rounds(int ranks, int microbatches) { return std::max(1, microbatches / ranks); }

/// A rank takes a round of microbatches through one of its stages, and then through the other.
rank_orders interleaved_orders(const pipeline& model) {
  const int p = model.ranks();
  const int steps = 2 * model.microbatches;
  const int round = model.microbatches / interleaved_rounds(p, model.microbatches);
  rank_orders orders(p);
  for (int r = 0; r < p; ++r) {
    const auto add = [&](op_kind kind, int step) {
      if (step < 0 || step >= steps) return;
      const bool is_first_stage = (step / round % 2 == 0) == (kind == op_kind::forward);
      orders[r].push_back(
          {kind, is_first_stage ? r : p + r, step / (2 * round) * round + step % round});
    };
    const int ahead = std::min(steps, round + 2 * (p - 1 - r));
    orders[r].reserve(2 * steps);
    for (int step = -ahead; step < steps; ++step) {
      add(op_kind::forward, step + ahead);
      add(op_kind::backward, step);
    }
  }
  return orders;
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

constexpr named_schedule schedules[] = {
    {"gpipe", stage_layout::straight, gpipe_orders, [](int, int m) { return m; }},
    {"1f1b", stage_layout::straight, one_f_one_b_orders, [](int p, int) { return p; }},
    {"interleaved", stage_layout::looped, interleaved_orders,
     [](int p, int m) { return p + m / interleaved_rounds(p, m) / 2; }},
    {"zb-h1", stage_layout::straight, zb_h1_orders, [](int p, int) { return p; }},
    {"zb-h2", stage_layout::straight, zb_h2_orders, [](int p, int) { return 2 * p - 1; }},
    {"paired", stage_layout::straight, paired_orders, [](int p, int) { return 2 * (p / 3) + 2; }},
    {"zb-v", stage_layout::v, zb_v_orders, [](int p, int) { return p; }},
    {"v-half", stage_layout::v, v_half_orders, [](int p, int) { return p / 2 + 1; }},
    {"v-min", stage_layout::v, v_min_orders, [](int p, int) { return (p + 4) / 3; }},
};

}  // namespace

std::optional<usage_error> named_schedule::objection(int ranks, int microbatches) const {
  const int rounds = interleaved_rounds(ranks, microbatches);
  if (layout != stage_layout::looped || microbatches % rounds == 0) return {};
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
