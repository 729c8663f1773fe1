// Microbatches are alike, so in any plan the k-th forward of a stage follows the k-th forward of
// the stage before, and so on. This file bounds when each such k-th op can end, from:
//  - the path: what it follows, and the stage's op before it;
//  - memory: a forward waits until enough backwards have made room;
//  - work: the rank's idle time so far and all its work on k+1 microbatches, less what its memory
//    lets it put off.
// A rank's idle time is in turn the start of an op, less the most work that can come before it.
#include "schedule/search/lower_bound.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <utility>

#include "schedule/search/knapsack.hpp"

namespace twinfold::detail {
namespace {

/// The same pipeline with only split backwards, in which every plan for `model` is at least as fast
/// and as small.
pipeline relaxed(pipeline model) {
  for (stage& each : model.stages) {
    each.kept = model.fuses ? 0 : std::min(each.kept, each.held);
    if (model.fuses) each.backward_input += std::exchange(each.backward_weight, 0);
  }
  return model;
}

/// The ops of one kind on one rank, dearest first.
class dearest_ops {
 public:
  dearest_ops(const pipeline& model, int rank, op_kind kind) : copies_(model.microbatches) {
    for (const int s : model.stages_of_rank[rank]) costs_.push_back(model.stages[s].cost(kind));
    std::ranges::sort(costs_, std::greater{});
    for (const double cost : costs_) one_of_each_.push_back(one_of_each_.back() + cost);
  }

  /// The most that `count` ops can cost, if each stage has at least one among them.
  double with_every_stage(double count) const {
    const auto stages = static_cast<double>(costs_.size());
    return one_of_each_.back() + most(count - stages, copies_ - 1);
  }

  double any(double count) const { return most(count, copies_); }

 private:
  double most(double count, double copies) const {
    if (count <= 0 || copies == 0) return 0;
    if (count >= copies * static_cast<double>(costs_.size())) return copies * one_of_each_.back();
    const double whole_stages = std::floor(count / copies);
    const auto next = static_cast<std::size_t>(whole_stages);
    return copies * one_of_each_[next] + (count - whole_stages * copies) * costs_[next];
  }

  double copies_;
  std::vector<double> costs_;
  std::vector<double> one_of_each_ = {0};
};

/// What a rank's memory allows.
struct rank_limits {
  rank_limits(const pipeline& model, int rank, double limit)
      : work(model.work(rank)), capacity(model.capacity(rank, limit)) {
    double least_surge = never;
    for (const int s : model.stages_of_rank[rank])
      least_surge = std::min(least_surge, model.stages[s].fused_surge);
    // Whatever has had no backward must leave room for one.
    const double for_forwards = capacity - least_surge;
    microbatches_held =
        count_within(for_forwards, model.held_by_microbatch(rank), model.microbatches);
    limit_by_count(model, rank, for_forwards);
    if (model.counts_bytes) limit_by_size(model, rank, for_forwards);
  }

  static int count_within(double room, double size, int most) {
    return room >= size * most ? most : static_cast<int>(room / size);
  }

  /// Takes every stage to be as small as the smallest, and counts whole ops.
  void limit_by_count(const pipeline& model, int rank, double for_forwards) {
    const std::vector<int>& own = model.stages_of_rank[rank];
    double held = never;
    double kept = never;
    for (const int s : own) {
      held = std::min(held, model.stages[s].held);
      kept = std::min(kept, model.stages[s].kept);
    }
    const auto shrunk_beside = [&](int whole) {
      return kept == 0 ? never : std::floor((capacity - whole * held) / kept);
    };
    const dearest_ops inputs(model, rank, op_kind::backward_input);
    const dearest_ops weights(model, rank, op_kind::backward_weight);
    const int stages = static_cast<int>(own.size());
    const int forwards_held = count_within(for_forwards, held, stages * model.microbatches);
    most_run_ahead = dearest_ops(model, rank, op_kind::forward).with_every_stage(forwards_held);
    for (int whole = stages; whole <= forwards_held; ++whole)
      most_left_at_forward = std::max(
          most_left_at_forward,
          inputs.with_every_stage(whole) + weights.with_every_stage(whole + shrunk_beside(whole)));
    most_left_at_backward = weights.any(1 + shrunk_beside(1));
  }

  /// Takes each stage's own size, and lets ops be moved in part.
  void limit_by_size(const pipeline& model, int rank, double for_forwards) {
    const int others = model.microbatches - 1;
    work_knapsack forwards;
    work_knapsack backwards;
    work_knapsack weights;
    stage one = {.held = 0};
    for (const int s : model.stages_of_rank[rank]) {
      const stage& each = model.stages[s];
      forwards.add(others, each.forward, each.held);
      backwards.add_backwards(others, each.backward_input, each.backward_weight, each.held,
                              each.kept);
      weights.add(model.microbatches, each.backward_weight, each.kept);
      one.forward += each.forward;
      one.backward_input += each.cost(op_kind::backward);
      one.held += each.held;
    }
    const stage& first = model.stages[model.stages_of_rank[rank].front()];
    most_run_ahead =
        std::min(most_run_ahead, one.forward + forwards.most_time(for_forwards - one.held));
    most_left_at_forward = std::min(most_left_at_forward,
                                    one.backward_input + backwards.most_time(capacity - one.held));
    most_left_at_backward = std::min(
        most_left_at_backward, first.backward_weight + weights.most_time(capacity - first.held));
  }

  double work;  ///< On one microbatch.
  double capacity;
  int microbatches_held;  ///< On all its stages at once.
  /// Forwards that are done, of microbatches that have had no B on this rank.
  double most_run_ahead;
  double most_left_at_forward = 0;  ///< B and W work, when a forward of its last stage ends.
  double most_left_at_backward;     ///< W work, when a B of its first stage ends.
};

class earliest_times {
 public:
  earliest_times(const pipeline& model, double limit)
      : model_(model), stages_(model.stages.size()), idle_(model.ranks()) {
    for (int rank = 0; rank < model.ranks(); ++rank) {
      limits_.emplace_back(model, rank, limit);
      list_releases(model.stages_of_rank[rank]);
    }
    for (int k = 0; k < model.microbatches; ++k) {
      double time = 0;
      for (int s = 0; s < model.stage_count(); ++s)
        time = end_forward(s, k, time) + model.comm_after(s);
      for (int s = model.stage_count() - 1; s >= 0; --s)
        time = end_backward(s, k, time + model.comm_after(s));
    }
  }

  double last_end(int rank) const {
    double end = idle_[rank].so_far + limits_[rank].work * model_.microbatches;
    for (const int s : model_.stages_of_rank[rank])
      end = std::max(end, stages_[s].backward_ends.back() + model_.stages[s].backward_weight);
    return end;
  }

  /// Rests on nothing before the rank's own start, which a plan may put off.
  double own_span(int rank, const std::vector<double>& round_trips) const {
    const rank_limits& limits = limits_[rank];
    const int first = model_.stages_of_rank[rank].front();
    const int last = model_.stages_of_rank[rank].back();
    double forwards = 0;
    double backwards = 0;
    for (int s = first; s < last; ++s) {
      forwards += model_.stages[s].forward + model_.comm_after(s);
      backwards += model_.stages[s].backward_input + model_.comm_after(s);
    }
    const double to_first_backward = forwards + model_.stages[last].forward + round_trips[last];
    const double from_last_forward = round_trips[last] + model_.stages[last].backward_input +
                                     backwards + model_.stages[first].backward_weight;
    const double head = std::max(0.0, to_first_backward - limits.most_run_ahead);
    const double tail = std::max(0.0, from_last_forward - limits.most_left_at_forward);
    const bool holds_all = limits.microbatches_held == model_.microbatches;
    return limits.work * model_.microbatches + (holds_all ? std::max(head, tail) : head + tail);
  }

 private:
  /// A stage's Bs or its Ws, as they free memory.
  struct release {
    int stage;
    double delay;  // After the end of the B.
    double size;
    std::size_t awaited = 0;
  };

  struct stage_times {
    double forward_end = 0;
    std::vector<double> backward_ends;
    // Its k-th forward follows k forwards of each of the rank's earlier stages. These are of all
    // those stages and itself.
    std::vector<release> releases;
    double held_by_microbatch = 0;
    double unreleased = 0;
    double last_awaited = 0;
  };

  struct idle_times {
    double before_forward = 0;            // Before the latest forward of its first stage.
    std::vector<double> before_backward;  // Before each B of its last stage.
    double so_far = 0;
  };

  void list_releases(const std::vector<int>& own) {
    constexpr std::size_t most_counted = 8;  // More would cost time, and leaving any out is safe.
    for (std::size_t last = 0; last < own.size(); ++last) {
      stage_times& times = stages_[own[last]];
      for (std::size_t i = last + 1 - std::min(last + 1, most_counted); i <= last; ++i) {
        const stage& each = model_.stages[own[i]];
        times.held_by_microbatch += each.held;
        if (each.kept < each.held) times.releases.push_back({own[i], 0, each.held - each.kept});
        if (each.kept > 0) times.releases.push_back({own[i], each.backward_weight, each.kept});
      }
    }
  }

  /// When the rank has room for the next forward of stage s.
  double room_for_forward(int s) {
    stage_times& times = stages_[s];
    // The slack outweighs what millions of roundings could add up to.
    const double capacity = limits_[model_.stages[s].rank].capacity * (1 + 100 * rounding_margin);
    for (times.unreleased += times.held_by_microbatch; times.unreleased > capacity;) {
      release* soonest = nullptr;
      double time = never;
      for (release& each : times.releases) {
        const std::vector<double>& ends = stages_[each.stage].backward_ends;
        if (each.awaited == ends.size() || ends[each.awaited] + each.delay >= time) continue;
        soonest = &each;
        time = ends[each.awaited] + each.delay;
      }
      if (soonest == nullptr) break;
      ++soonest->awaited;
      times.unreleased -= soonest->size;
      times.last_awaited = std::max(times.last_awaited, time);
    }
    return times.last_awaited;
  }

  double end_forward(int s, int k, double arrival) {
    const int rank = model_.stages[s].rank;
    const rank_limits& limits = limits_[rank];
    idle_times& idle = idle_[rank];
    const double start = std::max({arrival, stages_[s].forward_end, room_for_forward(s)});
    double end = start + model_.stages[s].forward;
    if (s == model_.stages_of_rank[rank].front())
      idle.before_forward = std::max(idle.before_forward, start - k * limits.work);
    if (s == model_.stages_of_rank[rank].back()) {
      const int backward_before = k - limits.microbatches_held;
      const double waited = std::max(
          idle.before_forward, backward_before < 0 ? 0 : idle.before_backward[backward_before]);
      end = std::max(end, waited + (k + 1) * limits.work - limits.most_left_at_forward);
    }
    return stages_[s].forward_end = end;
  }

  double end_backward(int s, int k, double arrival) {
    const int rank = model_.stages[s].rank;
    const rank_limits& limits = limits_[rank];
    idle_times& idle = idle_[rank];
    std::vector<double>& ends = stages_[s].backward_ends;
    const double start = std::max(arrival, ends.empty() ? 0 : ends.back());
    double end = start + model_.stages[s].backward_input;
    if (s == model_.stages_of_rank[rank].back()) {
      idle.so_far = std::max(
          {idle.so_far, idle.before_forward, start - k * limits.work - limits.most_run_ahead});
      idle.before_backward.push_back(idle.so_far);
    }
    if (s == model_.stages_of_rank[rank].front())
      end = std::max(end, idle.so_far + (k + 1) * limits.work - limits.most_left_at_backward);
    return ends.emplace_back(end);
  }

  const pipeline& model_;
  std::vector<rank_limits> limits_;
  std::vector<stage_times> stages_;
  std::vector<idle_times> idle_;
};

/// For each stage, the least time from the end of a forward to the start of its B.
std::vector<double> round_trips(const pipeline& model) {
  std::vector<double> trips(model.stages.size());
  for (int s = model.stage_count() - 2; s >= 0; --s)
    trips[s] = trips[s + 1] + model.stages[s + 1].forward + model.stages[s + 1].backward_input +
               2 * model.comm_after(s);
  return trips;
}

}  // namespace

double lower_bound(const pipeline& given, double limit, plan_objective objective) {
  const pipeline model = relaxed(given);
  const earliest_times times(model, limit);
  const std::vector<double> trips = round_trips(model);
  double bound = times.last_end(model.stages[0].rank);  // That rank starts at 0.
  for (int rank = 0; rank < model.ranks(); ++rank)
    bound = std::max(bound, objective == plan_objective::makespan ? times.last_end(rank)
                                                                  : times.own_span(rank, trips));
  return bound;
}

std::vector<double> closing_gaps(const pipeline& given, double limit) {
  const pipeline model = relaxed(given);
  const std::vector<double> trips = round_trips(model);
  std::vector<double> gaps(model.ranks());
  double way_back = model.stages[0].backward_weight;
  for (int s = 0; s < model.stage_count(); ++s) {
    const int rank = model.stages[s].rank;
    way_back += model.stages[s].backward_input;
    if (s == model.stages_of_rank[rank].back())
      gaps[rank] = trips[s] + way_back - rank_limits(model, rank, limit).most_left_at_forward;
    way_back += model.comm_after(s);
  }
  return gaps;
}

}  // namespace twinfold::detail
