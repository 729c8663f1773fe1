#pragma once
#include "schedule/model/pipeline.hpp"

namespace twinfold::detail {

/// No plan for `model` that keeps within `max_activations`, which is at least 1, does better.
/// Takes time linear in the ops.
double lower_bound(const pipeline& model, double max_activations, plan_objective objective);

/// For each rank, the time from its last forward to the end of the first stage's last op, less the
/// work that it can have left then. So much of a plan's length is not the rank's to spend.
std::vector<double> closing_gaps(const pipeline& model, double max_activations);

}  // namespace twinfold::detail
