#pragma once
#include <span>

#include "schedule/cuts/partitions.hpp"
#include "schedule/model/plan_body.hpp"

namespace twinfold::detail {

/// Tries every partition of a small model, and for as long as the effort lasts every order of its
/// ops. It replaces `best`, which overlaps no ops, with any better plan, and returns a lower bound.
double search_all_partitions(const partition_range& range, std::span<const stage_layout> layouts,
                             timed_plan& best);

}  // namespace twinfold::detail
