// The long way from groups to a result, for one that is sorted by what no single state tells, or
// has lists, totals, a pivot or a window. Every stage is entries in and entries out, so all spill,
// and all work across ranks:
//
//     groups -> roll up -> finish -> output rows -> spread -> sort -> window
#pragma once
#include "engine/group_set.hpp"
#include "query/finish/result_parts.hpp"

namespace twinfold::detail {

/// `query` must last.
finished_result shape_rows(group_set groups, const group_query& query, const run_scope& scope);

/// Rows that every rank has, as the result of rank 0.
std::unique_ptr<const result_parts> listed_rows(const finished_groups& rows,
                                                const group_query& query,
                                                std::vector<output_column> columns);

}  // namespace twinfold::detail
