#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "schedule/model/layer_stack.hpp"
#include "schedule/model/simulator.hpp"
#include "twinfold/schedule/plan.hpp"

namespace twinfold::detail {

/// A plan, with what it was timed in.
struct timed_plan {
  pipeline model;
  timed_orders timed;
  std::optional<partition> parts = {};  ///< Where there are layers.

  /// By rank, without the weights, and in what a microbatch holds there.
  std::vector<double> peak_activations() const;
};

struct search_result : timed_plan {
  double lower_bound = 0;  ///< Over all the range, if no ops overlapped.
  std::optional<even_cut_baseline> baseline = {};
};

/// What the copies of a `pipeline_plan` share.
struct plan_body : search_result {
  plan_body(plan_options settled_options, search_result found, std::string range);
  /// With the bound for the plan's own stages and memory.
  plan_body(plan_options settled_options, timed_plan given);

  plan_objective objective() const { return options.minimize.value_or(plan_objective::makespan); }
  double gap() const;
  std::string_view placement_name() const;

  plan_options options;
  std::string bound_range;
  std::vector<double> activations;

 private:
  void settle_bound();
};

}  // namespace twinfold::detail
