// Has all ranks see one input.
#pragma once
#include <optional>
#include <vector>

#include "engine/run_scope.hpp"
#include "formats/input_plan.hpp"
#include "twinfold/cluster/communicator.hpp"

namespace twinfold::detail {

/// Throws usage_error on all ranks unless their sources have the same names and sizes, some of them
/// the same first and last bytes, and all are read alike. Returns the sizes; a pipe has none.
std::vector<std::optional<std::uint64_t>> check_same_input(const input_plan& plan,
                                                           communicator& ranks);

/// `rows`, whose header may have `longest` bytes. Only rank 0 opens a pipe, and shows the others
/// its start.
table_input rows_of_all(file_list list, const table_options& options, const table_hints& hints,
                        const run_scope& scope);

}  // namespace twinfold::detail
