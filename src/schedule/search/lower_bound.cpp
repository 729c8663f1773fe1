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

namespace twinfold::detail {
namespace {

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
  rank_limits(const pipeline& model, int rank, double max_activations)
      : work(model.work(rank)), stages(static_cast<int>(model.stages_of_rank[rank].size())) {
    const double capacity = model.capacity(rank, max_activations);
    const auto shrunk_beside = [&](int whole) {
      return model.kept_for_weight == 0 ? never
                                        : std::floor((capacity - whole) / model.kept_for_weight);
    };
    const dearest_ops inputs(model, rank, op_kind::backward_input);
    const dearest_ops weights(model, rank, op_kind::backward_weight);
    forwards_held = static_cast<int>(capacity);
    full_needs_weights = shrunk_beside(forwards_held) == 0;
    most_run_ahead = dearest_ops(model, rank, op_kind::forward).with_every_stage(forwards_held);
    for (int whole = stages; whole <= forwards_held; ++whole)
      most_left_at_forward = std::max(
          most_left_at_forward,
          inputs.with_every_stage(whole) + weights.with_every_stage(whole + shrunk_beside(whole)));
    most_left_at_backward = weights.any(1 + shrunk_beside(1));
  }

  double work;  ///< On one microbatch.
  int stages;
  int forwards_held;
  bool full_needs_weights;  ///< Holding that many leaves no room for a waiting W.
  /// Forwards that are done, of microbatches that have had no B on this rank.
  double most_run_ahead;
  double most_left_at_forward = 0;  ///< B and W work, when a forward of its last stage ends.
  double most_left_at_backward;     ///< W work, when a B of its first stage ends.
};

class earliest_times {
 public:
  earliest_times(const pipeline& model, double max_activations)
      : model_(model), stages_(model.stages.size()), idle_(model.ranks()) {
    for (int rank = 0; rank < model.ranks(); ++rank) {
      limits_.emplace_back(model, rank, max_activations);
      const std::vector<int>& own = model.stages_of_rank[rank];
      for (std::size_t i = 1; i < own.size(); ++i) stages_[own[i]].partner = own[i - 1];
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
    const bool holds_all = limits.forwards_held >= limits.stages * model_.microbatches;
    return limits.work * model_.microbatches + (holds_all ? std::max(head, tail) : head + tail);
  }

 private:
  struct stage_times {
    double forward_end = 0;
    std::vector<double> backward_ends;
    int partner = -1;  // The rank's stage before this one.
    // The backwards, of this stage and of its partner, that its forwards have waited for.
    std::size_t own_awaited = 0;
    std::size_t partners_awaited = 0;
    double last_awaited = 0;
  };

  struct idle_times {
    double before_forward = 0;            // Before the latest forward of its first stage.
    std::vector<double> before_backward;  // Before each B of its last stage.
    double so_far = 0;
  };

  /// When the rank has room for forward k of stage s, counting that stage and its partner.
  double room_for_forward(int s, int k) {
    stage_times& times = stages_[s];
    const rank_limits& limits = limits_[model_.stages[s].rank];
    const bool is_paired = times.partner >= 0;
    const int excess = (is_paired ? 2 : 1) * (k + 1) - limits.forwards_held;
    if (excess <= 0) return 0;

    const auto end_at = [&](int stage, std::size_t i) {
      return stage >= 0 && i < stages_[stage].backward_ends.size() ? stages_[stage].backward_ends[i]
                                                                   : never;
    };
    const auto own = [&] { return end_at(s, times.own_awaited); };
    const auto partners = [&] { return end_at(times.partner, times.partners_awaited); };
    while (times.own_awaited + times.partners_awaited < static_cast<std::size_t>(excess)) {
      times.last_awaited = std::max(times.last_awaited, std::min(own(), partners()));
      ++(own() <= partners() ? times.own_awaited : times.partners_awaited);
    }
    if (!limits.full_needs_weights) return times.last_awaited;

    double weight = model_.stages[s].backward_weight;
    if (is_paired) weight = std::min(weight, model_.stages[times.partner].backward_weight);
    // One more B might make the room sooner than the W, unless a B frees nothing.
    const double next_backward = model_.kept_for_weight < 1 ? std::min(own(), partners()) : never;
    return std::clamp(next_backward, times.last_awaited, times.last_awaited + weight);
  }

  double end_forward(int s, int k, double arrival) {
    const int rank = model_.stages[s].rank;
    const rank_limits& limits = limits_[rank];
    idle_times& idle = idle_[rank];
    const double start = std::max({arrival, stages_[s].forward_end, room_for_forward(s, k)});
    double end = start + model_.stages[s].forward;
    if (s == model_.stages_of_rank[rank].front())
      idle.before_forward = std::max(idle.before_forward, start - k * limits.work);
    if (s == model_.stages_of_rank[rank].back()) {
      const int backward_before = k - limits.forwards_held / limits.stages;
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

double lower_bound(const pipeline& model, double max_activations, plan_objective objective) {
  const earliest_times times(model, max_activations);
  const std::vector<double> trips = round_trips(model);
  double bound = times.last_end(model.stages[0].rank);  // That rank starts at 0.
  for (int rank = 0; rank < model.ranks(); ++rank)
    bound = std::max(bound, objective == plan_objective::makespan ? times.last_end(rank)
                                                                  : times.own_span(rank, trips));
  return bound;
}

std::vector<double> closing_gaps(const pipeline& model, double max_activations) {
  const std::vector<double> trips = round_trips(model);
  std::vector<double> gaps(model.ranks());
  double way_back = model.stages[0].backward_weight;
  for (int s = 0; s < model.stage_count(); ++s) {
    const int rank = model.stages[s].rank;
    way_back += model.stages[s].backward_input;
    if (s == model.stages_of_rank[rank].back())
      gaps[rank] =
          trips[s] + way_back - rank_limits(model, rank, max_activations).most_left_at_forward;
    way_back += model.comm_after(s);
  }
  return gaps;
}

}  // namespace twinfold::detail
