#pragma once
#include "mapreduce/table.hpp"

namespace twinfold::detail {

/// One record for each key of `groups`, in the job's order and then by tag.
table order_by_key(const group_set& groups, const erased_job& job, thread_pool& threads);

}  // namespace twinfold::detail
