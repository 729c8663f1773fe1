#include "schedule/search/starts.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "schedule/search/slot_grid.hpp"

namespace twinfold::detail {
namespace {

/// The slots that a microbatch takes from one op to the next.
struct strides {
  double down;  ///< To the next rank.
  double up;
  double turn;  ///< From its last F to its first B.
};

/// Lays one microbatch's path out so that its copies, a period apart, never meet.
class pattern_builder {
 public:
  pattern_builder(const search_space& space, int period, int cap)
      : space_(space), period_(period), cap_(cap) {}

  slot_pattern build(const strides& stride) const {
    slot_pattern pattern{.stages = decltype(pattern.stages)(space_.model.stages.size()),
                         .period = period_,
                         .cap = cap_};
    std::vector<std::vector<int>> taken(space_.model.ranks());
    double wanted = 0;
    int slot = -1;
    for (int id = 0; id < space_.path_length; ++id) {
      const lane& op = space_.lanes[id];
      slot = take(taken[op.rank], std::max(slot + 1, static_cast<int>(wanted)));
      auto& slots = pattern.stages[op.stage];
      (op.kind == op_kind::forward ? slots.forward : slots.backward) = slot;
      wanted += op.rank_after > op.rank                ? stride.down
                : op.rank_after < op.rank              ? stride.up
                : id + 1 == space_.model.stage_count() ? stride.turn
                                                       : 1;
    }
    return pattern;
  }

  /// Whether every rank keeps within the cap, however many microbatches follow.
  bool fits(const slot_pattern& pattern) const {
    return std::ranges::all_of(space_.model.stages_of_rank, [&](const std::vector<int>& stages) {
      std::vector<int> taken;
      for (const int s : stages) {
        take(taken, pattern.stages[s].forward);
        take(taken, pattern.stages[s].backward);
      }
      std::vector<int> weights;
      weights.reserve(stages.size());
      for (const int s : stages) weights.push_back(take(taken, pattern.stages[s].backward));
      // The most are in flight just after some forward.
      return std::ranges::all_of(stages, [&](int at) {
        const int now = pattern.stages[at].forward + (weights[0] / period_ + 2) * period_;
        int in_flight = 0;
        for (std::size_t i = 0; i < stages.size(); ++i)
          in_flight +=
              (now - pattern.stages[stages[i]].forward) / period_ - (now - weights[i]) / period_;
        return in_flight <= pattern.cap;
      });
    });
  }

 private:
  /// The first slot from `slot` on whose place in the period is free.
  int take(std::vector<int>& taken, int slot) const {
    while (std::ranges::count(taken, slot % period_) != 0) ++slot;
    taken.push_back(slot % period_);
    return slot;
  }

  const search_space& space_;
  int period_;
  int cap_;
};

/// The forwards of its mean stage that every rank has room for.
int forwards_held(const search_space& space) {
  const pipeline& model = space.model;
  const double stages = model.stage_count() / static_cast<double>(model.ranks());
  double most = stages * model.microbatches;
  for (int rank = 0; rank < model.ranks(); ++rank)
    if (const double held = model.held_by_microbatch(rank); held > 0)
      most = std::min(most, space.capacities[rank] / (held / stages));
  return static_cast<int>(most);
}

}  // namespace

greedy_rule random_greedy_rule(random_numbers& random) {
  const double root_of_spacing = random.uniform(0.4, 1.6);
  return {.spacing = root_of_spacing * root_of_spacing * root_of_spacing,
          .patience = std::clamp(random.uniform(-0.5, 1.5), 0.0, 1.0),
          .least_gap = std::min(random.uniform(0, 1.5), 1.0),
          .allowance = random.chance(0.7) ? random.uniform(-1, 0.5) : never,
          .hurries_first = random.chance(0.6),
          .head_start = random.uniform(-1, 2.5)};
}

// A rank's memory is the time that it holds a microbatch, over the period. In a straight placement
// and in a V alike, that is at most ranks * (down + up) / period microbatches.
std::optional<lane_orders> random_periodic_start(const search_space& space,
                                                 random_numbers& random) {
  constexpr int most_tries = 60;
  const int ranks = space.model.ranks();
  const int stages_of_rank = space.model.stage_count() / ranks;
  if (space.model.fuses ||
      !(space.model.has_layout(straight_layout) || space.model.has_layout(v_layout)))
    return {};
  const int cap = forwards_held(space);
  const double limit = static_cast<double>(cap) / stages_of_rank;
  // A long period makes a grid of mostly empty slots, and a plan in which ranks seldom compete.
  const int longest_period = 24 * stages_of_rank;
  double period = std::max(3.0 * stages_of_rank, std::ceil(2 * ranks / limit));
  for (int tries = 0; tries < most_tries && period <= longest_period; ++tries) {
    const int slots = static_cast<int>(period);
    const double spare =
        std::clamp(slots * (limit - random.uniform(0, 1.5)) / ranks - 2, 0.0, 2.0 * slots);
    const double down = 1 + spare * random.uniform(0.3, 1);
    const strides stride{down, 2 + spare - down, random.uniform(1, 5)};
    const pattern_builder builder(space, slots, cap);
    if (const slot_pattern pattern = builder.build(stride); builder.fits(pattern)) {
      lane_orders orders = space.to_lanes(repeat_pattern(space.model, pattern));
      // Stages of unequal size may still overflow.
      return space.fits(orders) ? std::optional(std::move(orders)) : std::nullopt;
    }
    period *= 1.01;
  }
  return {};
}

lane_orders random_start(const search_space& space, random_numbers& random) {
  if (random.chance(0.5))
    if (std::optional<lane_orders> periodic = random_periodic_start(space, random))
      return std::move(*periodic);
  return greedy_plan(space, random_greedy_rule(random)).orders;
}

}  // namespace twinfold::detail
