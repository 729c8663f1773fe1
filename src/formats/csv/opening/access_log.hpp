// The access logs of Apache and nginx: rows that are split at blanks, and have known names.
#pragma once
#include "formats/csv/opening/open_source.hpp"

namespace twinfold::detail {

inline constexpr const char* log_date_format = "%d/%b/%Y:%H:%M:%S %z";

/// `options` with all that reading a log implies. Throws usage_error where they conflict.
table_options with_log_options(table_options options);

/// Names the columns of `table`, which are still the cells of its first row. Those that are parts
/// of the request come last. Throws input_error where that row is no log's.
void name_log_columns(open_source& table, log_format format);

/// The field and the part of it that one of those columns is.
selected_column log_column(const open_source& table, std::size_t column);

}  // namespace twinfold::detail
