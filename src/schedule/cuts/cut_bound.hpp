#pragma once
#include "schedule/cuts/partitions.hpp"

namespace twinfold::detail {

/// No plan with this layout does better, whichever of the range's partitions it has, unless it
/// overlaps ops. The bound goes no higher than `enough`.
double bound_over_cuts(const partition_range& range, stage_layout layout, double enough);

}  // namespace twinfold::detail
