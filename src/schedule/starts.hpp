#pragma once
#include "schedule/lanes.hpp"
#include "schedule/random.hpp"

namespace twinfold::detail {

/// A plan for the annealer to start from, which mends details but seldom a plan's rhythm. It is
/// list scheduling under a random rule, or a pattern like those of the named schedules, stretched
/// to fill the memory.
lane_orders random_start(const search_space& space, random_numbers& random);

}  // namespace twinfold::detail
