// Orders the groups that the host has.
#pragma once
#include "query/finish/result_parts.hpp"

namespace twinfold::detail {

/// A key may have several states only where `groups` can combine repeats. `query` must last.
finished_result order_groups(group_set groups, const group_query& query, const erased_job& merging,
                             const run_scope& scope);

}  // namespace twinfold::detail
