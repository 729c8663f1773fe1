// The loops of `group`'s two jobs are slow to compile, so each has a file to itself.
#pragma once
#include "engine/aggregate/combining.hpp"
#include "query/map/group_job.hpp"

namespace twinfold::detail {

group_set map_groups(const plain_group_job& job, const table_input& rows, repeated_keys repeats,
                     const run_scope& scope);
group_set map_groups(const group_job& job, const table_input& rows, repeated_keys repeats,
                     const run_scope& scope);

}  // namespace twinfold::detail
