#pragma once
#include "columns/column.hpp"

namespace twinfold::detail {

/// Where every cell of a column of text is just an ISO date, like 2026-01-31, writes their days
/// from 1970 and returns true.
bool read_plain_dates(const column_view& column, std::size_t rows, std::int64_t* days);

}  // namespace twinfold::detail
