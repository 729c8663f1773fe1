#pragma once
#include "schedule/model/pipeline.hpp"

namespace twinfold::detail {

/// No plan for `model` that keeps within `limit` and overlaps no ops does better. Unless the
/// model fuses, that covers any mix of split and whole backwards. Takes time linear in the ops.
double lower_bound(const pipeline& model, double limit, plan_objective objective);

/// For each rank, the time from its last forward to the end of the first stage's last op, less the
/// work that it can have left then. So much of a plan's length is not the rank's to spend.
std::vector<double> closing_gaps(const pipeline& model, double limit);

}  // namespace twinfold::detail
