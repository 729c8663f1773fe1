#pragma once
#include "engine/run_scope.hpp"
#include "query/bind/type_inference.hpp"

namespace twinfold::detail {

/// Takes a pass over the whole table, on this rank's cores. `columns` has requested none.
inferred_type infer_from_all_rows(column_finder columns, std::size_t position,
                                  const run_scope& scope);

}  // namespace twinfold::detail
