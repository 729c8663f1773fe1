#include "formats/csv/opening/leading_lines.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/csv/faults.hpp"
#include "formats/csv/line_ends.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

next_row peek_whole_row(const open_source& table, const row_syntax& syntax) {
  constexpr std::size_t spare = 2 * line_end_lookahead + 2;
  // In few steps, since each walks the row from its start.
  for (std::size_t wanted = byte_source::kept_size;; wanted *= 16) {
    if (wanted >= table.longest) wanted = table.longest + spare;
    const std::string_view rest = table.bytes->peek(table.data_start, wanted);
    const row_shape shape = measure_row(rest, syntax);
    if (shape.fields > most_columns)
      throw input_error({table.bytes->name(), table.first_line},
                        fmt::format("the row has more fields than the limit of {}", most_columns),
                        "Check the file's line ends and --delimiter.");
    if (shape.size - shape.end_size > table.longest)
      throw record_too_long(table, table.first_line, rest);
    if (rest.size() < wanted || shape.size + line_end_lookahead <= rest.size())
      return {rest.substr(0, shape.size), shape};
  }
}

void forget_what_was_passed(open_source& table) {
  // A job may want the rows of bare delimiters after all, and a stream cannot give them again.
  if (table.bare_rows == 0 || table.bytes->size()) table.bytes->forget_before(table.data_start);
}

/// The empty lines or comments that start `text`, short of its last `unsure` bytes.
line_run plainly_blank_lines(std::string_view text, std::size_t unsure, std::string_view comment) {
  const std::size_t sure = text.size() - std::min(unsure, text.size());
  std::size_t size = 0;
  while (size < sure && (text[size] == '\n' || text[size] == '\r')) ++size;
  if (size != 0) return first_lines(text, size);
  // Up to an LF, since a CR at the end may be only a part of a line end.
  return leading_comments(text.substr(0, text.substr(0, sure).rfind('\n') + 1), comment);
}

void skip_while_blank(open_source& table, const row_syntax& syntax, bool skips_bare_rows) {
  const auto is_skipped = [&](const row_shape& shape) {
    return shape.is_blank && shape.size != 0 && (skips_bare_rows || shape.fields == 1);
  };
  const auto pass = [&](const row_shape& shape) {
    if (shape.fields > 1 && table.bare_rows++ == 0)
      table.first_bare_row = {table.data_start, table.first_line};
    table.data_start += shape.size;
    table.first_line += shape.end_size != 0 ? 1 : 0;
  };
  for (;; forget_what_was_passed(table)) {
    std::string_view rest = sample_of(table);
    const std::size_t unsure =
        rest.size() < sample_size ? 0 : line_end_lookahead + syntax.comment.size();
    const std::uint64_t start = table.data_start;
    for (row_shape shape;; rest.remove_prefix(shape.size)) {
      const line_run lines = plainly_blank_lines(rest, unsure, syntax.comment);
      table.data_start += lines.size;
      table.first_line += lines.lines;
      rest.remove_prefix(lines.size);
      if (rest.size() < unsure) break;
      shape = measure_row(rest, syntax);
      if (!is_skipped(shape)) return;
      if (shape.size + unsure > rest.size()) break;
      pass(shape);
    }
    if (table.data_start != start) continue;
    const row_shape long_row = peek_whole_row(table, syntax).shape;
    if (!is_skipped(long_row)) return;
    pass(long_row);
  }
}

}  // namespace

next_row peek_row(const open_source& table) {
  const next_row row = peek_whole_row(table, table.syntax());
  if (row.shape.unclosed_quote) throw unclosed_quote(table, table.first_line, row.text);
  return row;
}

void step_over(open_source& table, std::string_view text) {
  table.data_start += text.size();
  table.first_line += count_line_ends(text);
}

void skip_lines(open_source& table, std::uint64_t count) {
  for (; count != 0; forget_what_was_passed(table)) {
    const std::string_view text = sample_of(table);
    if (text.empty()) return;
    const line_run passed =
        first_lines(text, std::min(text.size(), sample_size - line_end_lookahead), count);
    table.data_start += passed.size;
    table.first_line += passed.lines;
    count -= passed.lines;
  }
}

void skip_blank_lines(open_source& table) {
  // A line of tabs, or of spaces where they are the delimiter, may be a row.
  const char delimiter = table.layout.dialect.delimiter == ' ' ? ' ' : '\t';
  skip_while_blank(table, {{delimiter, false}, table.splits_at_blanks, table.comment}, false);
}

void skip_blank_rows(open_source& table) { skip_while_blank(table, table.syntax(), true); }

}  // namespace twinfold::detail
