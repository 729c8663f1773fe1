#pragma once
#include "formats/csv/opening/row_sample.hpp"
#include "formats/csv/opening/table_hints.hpp"

namespace twinfold::detail {

/// The index of a table's first row, below any title or notes. That is its header, if it has one.
/// The row that has the names asked for wins; failing that, the rows' shapes and types decide.
std::size_t find_header(const row_sample& rows, const table_hints& hints);

}  // namespace twinfold::detail
