// The loops of `group`'s two jobs are slow to compile, so each has a file to itself.
#pragma once
#include "jobs/map/group_job.hpp"
#include "twinfold/mapreduce/detail/engine.hpp"

namespace twinfold::detail {

group_set map_groups(const plain_group_job& job, const table_input& rows, repeated_keys repeats,
                     const context& ctx);
group_set map_groups(const group_job& job, const table_input& rows, repeated_keys repeats,
                     const context& ctx);

}  // namespace twinfold::detail
