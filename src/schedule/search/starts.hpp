// Plans for the annealer to start from, which mends details but seldom a plan's rhythm.
#pragma once
#include <optional>

#include "schedule/model/lanes.hpp"
#include "schedule/search/greedy.hpp"
#include "schedule/search/random.hpp"

namespace twinfold::detail {

greedy_rule random_greedy_rule(random_numbers& random);

/// A pattern like those of the named schedules, stretched to fill the memory, if one is found.
std::optional<lane_orders> random_periodic_start(const search_space& space, random_numbers& random);

/// Either that, or list scheduling under a random rule.
lane_orders random_start(const search_space& space, random_numbers& random);

}  // namespace twinfold::detail
