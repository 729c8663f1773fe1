// The planner's model again, straight from its definition and with no thought for speed.
#pragma once
#include <functional>
#include <optional>
#include <vector>

#include "twinfold/schedule/plan.hpp"

namespace test {

using orders = std::vector<std::vector<twinfold::plan_op>>;

orders orders_of(const twinfold::pipeline_plan& plan);
orders without_times(orders all);

std::vector<int> straight_placement(int ranks);
std::vector<int> v_placement(int ranks);
std::vector<int> looped_placement(int ranks);

struct reference_timing {
  orders timed;
  double makespan = 0;
  double span = 0;
  std::vector<double> peaks = {};
};

/// Nothing where the orders deadlock. `options` have every cost set.
std::optional<reference_timing> time_by_definition(const twinfold::plan_options& options,
                                                   const std::vector<int>& stage_ranks,
                                                   const orders& all);

/// The least `options.minimize` within `options.max_activations`. With `any_order`, it also tries
/// the plans in which microbatches overtake each other.
double best_by_exhaustion(const twinfold::plan_options& options,
                          const std::vector<int>& stage_ranks, bool any_order);

/// `slots_of_rank` gives microbatch 0's slots on rank r: F and B, or in a V, F, F, B and B.
orders lay_out_on_slots(int ranks, int microbatches,
                        const std::function<std::vector<int>(int)>& slots_of_rank);

}  // namespace test
