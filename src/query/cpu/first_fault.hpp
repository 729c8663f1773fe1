// The loops over columns only notice that a batch has a bad value. This finds the first, a row at a
// time, and says what is wrong with it.
#pragma once
#include "query/cpu/computed_columns.hpp"

namespace twinfold::cpu {

/// What those loops throw.
struct batch_has_fault {};

/// Throws column_fault for the first bad row, if there is one.
void check_rows(const detail::group_query& query, const detail::column_batch& placed,
                computed_columns& computed);

}  // namespace twinfold::cpu
