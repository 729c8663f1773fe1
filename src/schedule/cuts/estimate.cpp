// A rank's time is its work and what it idles while the pipeline fills and drains, unless its
// memory admits microbatches more slowly than that. By Little's law, its stages hold microbatches
// in proportion to how long each holds one.
#include "schedule/cuts/estimate.hpp"

#include <algorithm>
#include <cmath>

namespace twinfold::detail {

double soft_maximum(const std::vector<double>& values) {
  constexpr int squarings = 5;
  const double most = std::ranges::max(values);
  if (most == 0) return 0;
  double mean = 0;
  for (double value : values) {
    value /= most;
    for (int i = 0; i < squarings; ++i) value *= value;
    mean += value / static_cast<double>(values.size());
  }
  for (int i = 0; i < squarings; ++i) mean = std::sqrt(mean);
  return most * (1 + mean) / 2;
}

double time_estimator::operator()(const pipeline& model) {
  times_.resize(model.stages.size());
  double time = 0;
  for (int s = 0; s < model.stage_count(); ++s) {
    times_[s].start = time;
    time += model.stages[s].forward + model.comm_after(s);
  }
  for (int s = model.stage_count() - 1; s >= 0; --s) {
    times_[s].backward = time += model.comm_after(s);
    times_[s].end = time += model.stages[s].cost(model.backward_kind());
  }
  rank_times_.clear();
  double excess = 0;
  for (int rank = 0; rank < model.ranks(); ++rank) {
    const double capacity = limit_ - model.fixed_memory[rank];
    excess += std::max(0.0, model.least_capacity(rank) - capacity);
    if (excess == 0) rank_times_.push_back(rank_time(model, rank, capacity));
  }
  return excess > 0 ? cost_of_excess(excess) : soft_maximum(rank_times_);
}

double time_estimator::rank_time(const pipeline& model, int rank, double capacity) const {
  const std::vector<int>& own = model.stages_of_rank[rank];
  const auto lifetime = [&](int s) { return times_[s].end - times_[s].start; };
  const double m = model.microbatches;
  double work = 0;
  double memory_time = 0;
  double surge = 0;
  double longest_stage = 0;
  for (const int s : own) {
    const stage& each = model.stages[s];
    const double own_work = each.forward + each.cost(op_kind::backward);
    work += own_work;
    longest_stage = std::max(longest_stage, own_work);
    memory_time += each.held * lifetime(s) + (model.fuses ? 0 : each.kept * each.backward_weight);
    surge = std::max(surge, each.memory_needed(model.backward_kind()));
  }
  const double room = std::max(capacity - surge, model.held_by_microbatch(rank));
  const double period = memory_time > 0 ? memory_time / room : 0;

  double run_ahead = 0;
  double left_at_end = 0;
  for (const int s : own) {
    const stage& each = model.stages[s];
    const double in_flight = lifetime(s) >= m * period ? m : std::max(1.0, lifetime(s) / period);
    run_ahead += in_flight * each.forward;
    left_at_end += in_flight * each.cost(op_kind::backward);
  }
  const double start = times_[own.front()].start;
  const double last_forward_end = times_[own.back()].start + model.stages[own.back()].forward;
  const double latency = times_[0].end + (model.fuses ? 0 : model.stages[0].backward_weight);
  const double head = std::max(start, times_[own.back()].backward - run_ahead);
  const double tail = std::max(0.0, latency - last_forward_end - left_at_end);
  // A long op holds up the microbatches that reach its rank meanwhile.
  const double blocking = queueing_ * longest_stage;
  const double busy = m * work + head + tail + blocking;
  const double admitted = latency + (m - 1) * period * (1 + queueing_);
  return std::max(busy, admitted) - (objective_ == plan_objective::span ? start : 0);
}

}  // namespace twinfold::detail
