// What the user is told of a source that was read without fault.
#pragma once
#include "formats/csv/opening/open_source.hpp"

namespace twinfold::detail {

class row_sample;

/// Logs what was detected, and warns of what the start of `source` shows.
void remark_on_start(const open_source& source);

/// Warns of what the last rows show, unless the sample had them. `end_line` is that after the last
/// line end.
void remark_on_end(const open_source& table, std::uint64_t end_line);

/// Notes a row of units, and the header of a second table. `rows` start with the first header.
void remark_on_rows_below_header(open_source& table, const row_sample& rows);

/// Warns where a quoted cell of a TSV holds both tabs and line breaks. `rows` starts on `line`.
void remark_on_quotes(const open_source& table, std::string_view rows, std::uint64_t line);

}  // namespace twinfold::detail
