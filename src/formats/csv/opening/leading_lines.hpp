// Moves a table's `data_start` on. What it passes takes no memory.
#pragma once
#include <string_view>

#include "formats/csv/opening/open_source.hpp"
#include "formats/csv/plain_rows.hpp"

namespace twinfold::detail {

struct next_row {
  std::string_view text;  ///< Lasts until the source is peeked at again. Empty at the end.
  row_shape shape;

  std::string_view without_end() const { return text.substr(0, shape.size - shape.end_size); }
};

/// The whole row at `data_start`, however far past the sample it goes. Throws input_error where it
/// is too long, or a quote in it is never closed.
next_row peek_row(const open_source& table);

/// `text` is what lies at `data_start`.
void step_over(open_source& table, std::string_view text);

void skip_lines(open_source& table, std::uint64_t count);

/// Skips blank lines and comments, before the delimiter is known.
void skip_blank_lines(open_source& table);
/// Also skips rows of bare delimiters, and counts them.
void skip_blank_rows(open_source& table);

}  // namespace twinfold::detail
