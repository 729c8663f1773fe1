// List scheduling. A rank that is free starts the op on a microbatch's path that is due first, and
// keeps its weight gradients for gaps, or until a forward needs their memory.
//
// A rank with several stages could fill its memory so that no microbatch can go on. The banker's
// algorithm prevents that: a forward is barred unless the microbatches in flight could then still
// finish one at a time, oldest first.
#include "schedule/search/greedy.hpp"

#include <algorithm>
#include <cmath>
#include <span>

#include "schedule/search/rank_queue.hpp"

namespace twinfold::detail {
namespace {

class list_scheduler {
 public:
  list_scheduler(const search_space& space, const greedy_rule& rule)
      : space_(space),
        rule_(rule),
        spacing_(rule.spacing * space.period),
        lateness_(rule.allowance * space.period + space.bound * rounding_margin),
        lanes_(space.path_length + 1),
        ranks_(space.model.ranks()),
        arrivals_(space.model.microbatches),
        starts_(space.path_length),
        queue_(space.model.ranks()) {
    for (int id = 0; id < space.path_length; ++id)
      lanes_[id + 1].due = lanes_[id].due + space.lanes[id].cost + space.lanes[id].delay_after;
    lanes_[0].arrived = space.model.microbatches;
    lanes_[0].arrival = 0;
    for (int rank = 0; rank < space.model.ranks(); ++rank) prepare_rank(rank);
  }

  draft run() {
    for (wake_at(0, 0); !queue_.empty();) decide(queue_.first());
    draft made{.orders = {}, .value = 0};
    for (std::size_t rank = 0; rank < ranks_.size(); ++rank) {
      made.value = std::max(made.value, ranks_[rank].free_at - space_.time_origins[rank]);
      made.orders.push_back(std::move(ranks_[rank].order));
    }
    return made;
  }

 private:
  struct lane_state {
    double arrival = never;  // Of its next microbatch, once the op before that has started.
    double due = 0;
    int arrived = 0;
    int done = 0;
    int may_do = 0;  // A forward lane's memory bars it from going further.
  };

  struct rank_state {
    std::vector<lane_id> path;  // The forward and the backward lane of each of its stages.
    double capacity = 0;
    double least_capacity = 0;
    double largest_surge = 0;
    double held = 0;  // By forwards that have had no B. The rest of `memory` waits only for Ws.
    double memory = 0;
    double free_at = 0;
    double decides_at = never;
    double on_time_until = 0;  // Its idle budget and its work so far.
    std::vector<lane_id> weights;
    std::size_t weights_done = 0;
    std::vector<lane_id> order;
  };

  struct choice {
    lane_id lane;
    double start;
    double soonest_start;  // Of any lane.
  };

  bool is_forward(int id) const { return id < space_.model.stage_count(); }
  int opposite(int id) const { return space_.path_length - 1 - id; }

  double held_by(int s) const { return space_.lanes[s].memory_change; }

  void prepare_rank(int rank) {
    rank_state& state = ranks_[rank];
    const std::vector<int>& stages = space_.model.stages_of_rank[rank];
    for (const int s : stages) {
      state.path.push_back(static_cast<lane_id>(s));
      state.path.push_back(static_cast<lane_id>(opposite(s)));
      lanes_[s].may_do = lanes_[opposite(s)].may_do = space_.model.microbatches;
      state.largest_surge = std::max(state.largest_surge, space_.lanes[opposite(s)].memory_needed);
    }
    state.capacity = space_.capacities[rank];
    state.least_capacity = space_.model.least_capacity(rank);
    state.on_time_until = space_.idle_budgets[rank];
    state.order.reserve(3 * stages.size() * space_.model.microbatches);
    state.weights.reserve(stages.size() * space_.model.microbatches);
    share_memory(stages, std::floor(state.capacity - state.largest_surge));
  }

  /// By Little's law, each stage gets room for microbatches in proportion to how long it holds one.
  /// The last may take whatever the others leave.
  void share_memory(const std::vector<int>& stages, double room) {
    const auto lifetime = [&](int s) { return lanes_[opposite(s) + 1].due - lanes_[s].due; };
    double memory_time = 0;
    double one_of_each = 0;
    for (const int s : stages) {
      memory_time += lifetime(s) * held_by(s);
      one_of_each += held_by(s);
    }
    const double usual_size = one_of_each / static_cast<double>(stages.size());
    for (const int s : std::span(stages).first(stages.size() - 1)) {
      if (held_by(s) == 0) continue;
      const double share = memory_time > 0 ? room * lifetime(s) / memory_time : 0;
      const double wanted = std::round(share + rule_.head_start * usual_size / held_by(s));
      const double most = std::floor((room - one_of_each) / held_by(s)) + 1;
      lanes_[s].may_do = static_cast<int>(
          std::max(1.0, std::min({wanted, most, static_cast<double>(lanes_[s].may_do)})));
    }
  }

  /// What the microbatches after `microbatch` hold on the rank, with one more forward on `entered`.
  double held_after(const rank_state& state, int microbatch, lane_id entered) const {
    double held = 0;
    for (std::size_t i = 0; i < state.path.size(); i += 2) {
      const lane_id s = state.path[i];
      const int gone = std::max(microbatch + 1, lanes_[opposite(s)].done);
      held += std::max(0, lanes_[s].done + (s == entered ? 1 : 0) - gone) * held_by(s);
    }
    return held;
  }

  bool is_safe_forward(const rank_state& state, lane_id id) const {
    const double held = state.held + held_by(id);
    if (held + state.least_capacity <= state.capacity) return true;
    // The next microbatch to reach the rank's last stage has all its trip to make.
    const int arriving = lanes_[state.path[state.path.size() - 2]].done;
    if (held_after(state, arriving, id) + state.least_capacity > state.capacity) return false;
    if (held + state.largest_surge <= state.capacity) return true;
    // Those before it have only backwards left.
    double own = 0;
    for (std::size_t i = 0; i < state.path.size(); i += 2) {
      own += held_by(state.path[i]);
      const int next = lanes_[state.path[i + 1]].done;
      const double surge = space_.lanes[state.path[i + 1]].memory_needed;
      if (next < arriving && held_after(state, next, id) + own + surge > state.capacity)
        return false;
    }
    return true;
  }

  bool may_start(const rank_state& state, lane_id id) const {
    const lane_state& each = lanes_[id];
    return each.arrival != never && each.done != each.may_do &&
           state.held + space_.lanes[id].memory_needed <= state.capacity &&
           (!is_forward(id) || is_safe_forward(state, id));
  }

  choice choose(const rank_state& state) {
    const int path_size = static_cast<int>(state.path.size());
    double* const starts = starts_.data();
    int best = 0;
    for (int i = 0; i < path_size; ++i) {
      const lane_id id = state.path[i];
      starts[i] = may_start(state, id) ? std::max(state.free_at, lanes_[id].arrival) : never;
      if (starts[i] < starts[best]) best = i;
    }
    const double soonest = starts[best];
    const double cost = space_.lanes[state.path[best]].cost;
    const double waits_until =
        std::clamp(state.on_time_until + lateness_, soonest, soonest + rule_.patience * cost);
    for (int i = 0; i < path_size; ++i) {
      const lane_state& each = lanes_[state.path[i]];
      const bool is_hurried = rule_.hurries_first && each.done == 0 && starts[i] < soonest + cost;
      if ((starts[i] <= waits_until || is_hurried) && each.due < lanes_[state.path[best]].due)
        best = i;
    }
    return {state.path[best], starts[best], soonest};
  }

  bool wants_weight(const rank_state& state, const choice& next) const {
    if (state.weights_done == state.weights.size()) return false;
    if (state.memory + space_.lanes[next.lane].memory_needed > state.capacity) return true;
    const double gap = next.start - state.free_at;
    const double cost = space_.lanes[state.weights[state.weights_done]].cost;
    return gap > 0 &&
           (gap >= rule_.least_gap * cost || next.start > state.on_time_until + lateness_);
  }

  void decide(int rank) {
    rank_state& state = ranks_[rank];
    const choice next = choose(state);
    if (wants_weight(state, next)) {
      start(rank, state.weights[state.weights_done++], state.free_at);
    } else if (next.soonest_start > state.decides_at) {
      wake_at(rank, next.soonest_start);  // Until then, something else may be sent to it.
    } else {
      start(rank, next.lane, next.start);
      pass_on(state, next.lane);
    }
  }

  void start(int rank, lane_id id, double time) {
    rank_state& state = ranks_[rank];
    const lane& what = space_.lanes[id];
    state.order.push_back(id);
    state.memory += what.memory_change;
    state.free_at = time + what.cost;
    state.on_time_until += what.cost;
    // Once one rank is late, the others lose nothing by being as late.
    lateness_ = std::max(lateness_, state.free_at - state.on_time_until);
    wake_at(rank, state.free_at);
  }

  void pass_on(rank_state& state, lane_id id) {
    const lane& what = space_.lanes[id];
    state.held += is_forward(id) ? held_by(what.stage) : -held_by(what.stage);
    if (!is_forward(id)) {
      if (!space_.model.fuses)
        state.weights.push_back(space_.lane_of(op_kind::backward_weight, what.stage));
      ++lanes_[opposite(id)].may_do;
    }

    lane_state& own = lanes_[id];
    const double arrival = arrivals_[own.done++] = state.free_at + what.delay_after;
    own.arrival = own.done == own.arrived ? never : arrivals_[own.done];
    own.due += spacing_;

    lane_state& onward = lanes_[id + 1];
    ++onward.arrived;
    onward.arrival = std::min(onward.arrival, arrival);
    const rank_state& receiver = ranks_[what.rank_after];
    if (const double time = std::max(arrival, receiver.free_at); time < receiver.decides_at)
      wake_at(what.rank_after, time);
  }

  void wake_at(int rank, double time) {
    ranks_[rank].decides_at = time;
    queue_.set(rank, time);
  }

  const search_space& space_;
  const greedy_rule& rule_;
  double spacing_;
  double lateness_;                // How far beyond the bound the plan is taken to end.
  std::vector<lane_state> lanes_;  // The path, and one lane past its end.
  std::vector<rank_state> ranks_;
  std::vector<double> arrivals_;  // Of each microbatch at the lane that it has reached.
  std::vector<double> starts_;    // Of the lanes of the rank that is choosing.
  rank_queue queue_;
};

}  // namespace

draft greedy_plan(const search_space& space, const greedy_rule& rule) {
  return list_scheduler(space, rule).run();
}

}  // namespace twinfold::detail
