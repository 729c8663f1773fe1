// The search's view of a pipeline. A lane is one kind of op on one stage, and takes the
// microbatches in order, which loses nothing since they are alike. A plan is then a list of lanes
// for each rank.
#pragma once
#include <cstdint>
#include <vector>

#include "schedule/model/pipeline.hpp"

namespace twinfold::detail {

using lane_id = std::uint16_t;
using lane_orders = std::vector<std::vector<lane_id>>;

struct lane {
  op_kind kind;
  int stage;
  int rank;
  double cost;
  double memory_needed;
  double memory_change;
  double delay_before = 0;  ///< From the lane before it on the path.
  double delay_after = 0;
  int rank_before = 0;  ///< Its own where there is no such lane.
  int rank_after = 0;
};

/// A plan and what it gives for the objective.
struct draft {
  lane_orders orders;
  double value = never;
};

/// Lanes below `path_length` are a microbatch's path: forwards up the stages, and backwards down.
/// The weight gradients come after those, unless the model fuses them.
struct search_space {
  /// `limit` leaves every rank of `model` its least capacity.
  search_space(pipeline model, double limit, plan_objective objective);

  lane_id lane_of(op_kind kind, int stage) const;

  /// Splits whole backwards, unless the model fuses. That never makes a plan slower.
  lane_orders to_lanes(const rank_orders& orders) const;
  rank_orders to_ops(const lane_orders& orders) const;

  /// Whether every rank keeps within its capacity.
  bool fits(const lane_orders& orders) const;

  pipeline model;
  int path_length;
  std::vector<lane> lanes;
  double period = 0;               ///< The busiest rank's work on one microbatch.
  std::vector<double> capacities;  ///< By rank.
  /// The objective is the highest of each rank's last end, less its entry here.
  std::vector<double> time_origins;
  double bound;  ///< On the objective.
  /// For each rank, the most time from 0 that it can have idled on the way to that bound.
  std::vector<double> idle_budgets;
};

}  // namespace twinfold::detail
