#pragma once
#include "engine/group_set.hpp"

namespace twinfold::detail {

/// The same groups with one entry for each key, on one of the ranks.
group_set merge_repeats(group_set groups, const erased_job& job, const run_scope& scope);

}  // namespace twinfold::detail
