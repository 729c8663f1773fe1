// What the user is told of a source that was read without fault.
#pragma once
#include "formats/csv/opening/open_source.hpp"

namespace twinfold::detail {

/// Logs what was detected, and warns of what the start of `source` shows.
void remark_on_start(const open_source& source);

/// Warns where the last row looks like a row of totals. `end_line` is that after the last line end.
void remark_on_end(const open_source& table, std::uint64_t end_line);

/// Warns where a quoted cell of a TSV holds both tabs and line breaks. `rows` starts on `line`.
void remark_on_quotes(const open_source& table, std::string_view rows, std::uint64_t line);

}  // namespace twinfold::detail
