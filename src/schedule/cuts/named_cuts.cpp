#include "schedule/cuts/named_cuts.hpp"

#include <algorithm>
#include <utility>

#include "schedule/cuts/estimate.hpp"
#include "schedule/settle_options.hpp"

namespace twinfold::detail {
namespace {

/// One named schedule on one placement, to be timed on many partitions.
class fixed_order {
 public:
  fixed_order(const partition_range& range, const named_schedule& named, stage_layout layout)
      : range_(range),
        limit_(memory_limit(range.options())),
        model_(range.options(), stage_ranks(layout, range.options().ranks)),
        timed_{named.orders(model_)},
        by_rank_(model_.ranks()) {}

  double op_count() const { return static_cast<double>(model_.op_count()); }

  const std::vector<double>& peaks(const partition& parts) {
    range_.stack().fill(parts, model_);
    for (int rank = 0; rank < model_.ranks(); ++rank)
      by_rank_[rank] = peak_of(model_, rank, timed_.orders[rank]);
    return by_rank_;
  }

  double time(const partition& parts) {
    double excess = 0;
    for (const double peak : peaks(parts)) excess += std::max(0.0, peak - limit_);
    if (excess > 0) return cost_of_excess(excess);
    timed_ = simulate(model_, std::move(timed_));
    return timed_.value(*range_.options().minimize);
  }

  /// The time, and a little for the busiest ranks' work, which breaks its many ties.
  double graded_time(const partition& parts) {
    const double own = time(parts);
    for (int rank = 0; rank < model_.ranks(); ++rank) by_rank_[rank] = model_.work(rank);
    return own + 1e-3 * soft_maximum(by_rank_);
  }

  /// A rank that overflows recomputes its stages from the first, which holds microbatches longest.
  partition recomputing_to_fit(partition parts) {
    for (int lap = 0; range_.is_recompute_free() && lap < parts.layout.stages_per_rank; ++lap) {
      if (std::ranges::max(peaks(parts)) <= limit_) break;
      for (int rank = 0; rank < model_.ranks(); ++rank)
        if (by_rank_[rank] > limit_) parts.recompute[model_.stages_of_rank[rank][lap]] = true;
      if (!range_.recomputes_by_stage()) parts.recompute.assign(parts.cut.size(), true);
    }
    return parts;
  }

 private:
  const partition_range& range_;
  double limit_;
  pipeline model_;
  timed_orders timed_;
  std::vector<double> by_rank_;
};

void keep_cheaper(costed_partition& best, const partition& parts, double cost) {
  if (cost < best.cost) best = {parts, cost};
}

/// Visits every partition where that takes no more than `steps`.
costed_partition cheapest_from(const partition_range& range, const partition& start,
                               const partition_cost& cost, double steps) {
  random_numbers random(0);
  if (range.count(start.layout) > steps)
    return range.improve(start, cost, static_cast<int>(std::min(steps, 1e9)), 0.004, random);
  costed_partition best;
  range.for_each(start.layout,
                 [&](const partition& each) { keep_cheaper(best, each, cost(each)); });
  return best;
}

costed_partition smallest_named(const partition_range& range, const named_trial& trial,
                                double visits) {
  const stage_layout layout = trial.best.parts.layout;
  fixed_order order(range, *trial.named, layout);
  const auto soft_peak = [&](const partition& parts) {
    const std::vector<double>& peaks = order.peaks(parts);
    const bool needs_slope = range.count(layout) > visits / order.op_count();
    return needs_slope ? soft_maximum(peaks) : std::ranges::max(peaks);
  };
  partition parts =
      cheapest_from(range, range.lean_partition(layout), soft_peak, visits / order.op_count())
          .parts;
  const double peak = std::ranges::max(order.peaks(parts));
  return {std::move(parts), peak};
}

}  // namespace

named_trial try_usual_cuts(const partition_range& range, const named_schedule& named,
                           stage_layout layout) {
  fixed_order order(range, named, layout);
  const auto try_on = [&](const partition& cut, costed_partition& best) {
    const partition parts = order.recomputing_to_fit(cut);
    keep_cheaper(best, parts, order.time(parts));
  };
  named_trial trial{&named, {}, {}};
  for (const partition& even : range.even_partitions(layout)) try_on(even, trial.best_even);
  trial.best = trial.best_even;
  if (range.is_cut_free()) try_on(range.balanced_partition(layout), trial.best);
  return trial;
}

timed_plan best_named_plan(const partition_range& range, std::span<const named_trial> trials,
                           double effort) {
  const double visits = visits_per_effort / static_cast<double>(trials.size());
  std::vector<costed_partition> found(trials.size());
  const auto search_each = [&](const auto& find) {
    range.context().threads().for_each(trials.size(), [&](std::size_t i) { found[i] = find(i); });
    return std::ranges::min_element(found, {}, &costed_partition::cost) - found.begin();
  };
  const auto fastest_from = [&](std::size_t i, const partition& start) {
    fixed_order order(range, *trials[i].named, start.layout);
    const auto cost = [&](const partition& parts) { return order.graded_time(parts); };
    costed_partition best{start, order.time(start)};
    const partition other =
        cheapest_from(range, start, cost, effort * visits / order.op_count()).parts;
    keep_cheaper(best, other, order.time(other));
    return best;
  };

  auto chosen = search_each([&](std::size_t i) { return fastest_from(i, trials[i].best.parts); });
  if (found[chosen].cost >= cost_of_excess(0)) {
    chosen =
        search_each([&](std::size_t i) { return smallest_named(range, trials[i], 4 * visits); });
    if (found[chosen].cost <= memory_limit(range.options()))
      found[chosen] = fastest_from(chosen, found[chosen].parts);
  }
  return time_named(range.stack(), *trials[chosen].named, found[chosen].parts);
}

timed_plan time_named(const layer_stack& stack, const named_schedule& named,
                      const partition& parts) {
  pipeline model = stack.model_of(parts);
  timed_orders timed = simulate(model, named.orders(model));
  return {.model = std::move(model), .timed = std::move(timed), .parts = parts};
}

}  // namespace twinfold::detail
