#pragma once
#include <optional>
#include <string_view>

#include "schedule/model/pipeline.hpp"
#include "schedule/model/simulator.hpp"
#include "twinfold/schedule/plan.hpp"

namespace twinfold::detail {

/// What the copies of a `pipeline_plan` share.
struct plan_body {
  /// Without `bound`, it takes that of the plan's own placement and memory.
  plan_body(plan_options settled_options, pipeline timed_in, timed_orders result,
            std::optional<double> bound = {});

  plan_objective objective() const { return options.minimize.value_or(plan_objective::makespan); }
  double gap() const;
  std::string_view placement_name() const;

  plan_options options;
  pipeline model;
  timed_orders timed;
  double lower_bound;
};

}  // namespace twinfold::detail
