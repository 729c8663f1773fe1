#include "formats/csv/plain_rows.hpp"

#include <cstdint>

#include "formats/csv/fields.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/quotes.hpp"
#include "formats/csv/tidy_rows.hpp"

namespace twinfold::detail {
namespace {

/// Calls `on_delimiter` with the offset of each one in the first row.
row_shape walk_row(std::string_view text, dialect rules, auto&& on_delimiter) {
  row_shape shape;
  auto state = quote_state::may_open;
  std::size_t field_start = 0;
  std::size_t blanks = 0;
  std::size_t at = 0;
  for (; at < text.size(); ++at) {
    const char byte = text[at];
    if (state != quote_state::quoted && (byte == '\n' || byte == '\r')) break;
    if (state != quote_state::quoted && byte == rules.delimiter) {
      on_delimiter(at);
      ++shape.fields;
      field_start = at + 1;
    }
    blanks += is_blank(byte) ? 1 : 0;
    if (!rules.quoting) continue;
    if (byte == '"' && state == quote_state::in_text) ++shape.stray_quotes;
    state = next_state(state, byte, rules.delimiter);
  }
  shape.end_size = line_end_size(text.substr(at));
  shape.size = at + shape.end_size;
  shape.is_blank = at == shape.fields - 1 || (shape.fields == 1 && blanks == at);
  if (state == quote_state::quoted) shape.unclosed_quote = field_start;
  return shape;
}

row_shape walk_row(std::string_view text, dialect rules) {
  return walk_row(text, rules, [](std::size_t) {});
}

std::string tidied_line(std::string_view text, const row_syntax& syntax) {
  std::string line(text.substr(0, first_line_of(text).size));
  line.resize(join_with_spaces(line, syntax.dialect.quoting, line.data()).size);
  return line;
}

}  // namespace

row_shape measure_row(std::string_view text, const row_syntax& syntax) {
  const bool is_comment = syntax.is_comment(text);
  if (!is_comment && !syntax.splits_at_blanks) return walk_row(text, syntax.dialect);
  row_shape shape = is_comment ? row_shape{} : walk_row(tidied_line(text, syntax), syntax.dialect);
  const line_extent line = first_line_of(text);
  shape.size = line.whole_size();
  shape.end_size = line.end_size;
  return shape;
}

std::vector<std::string> split_row(std::string_view text, const row_syntax& syntax) {
  const row_shape shape = measure_row(text, syntax);
  std::string row = syntax.splits_at_blanks
                        ? tidied_line(text, syntax)
                        : std::string(text.substr(0, shape.size - shape.end_size));
  std::vector<std::size_t> ends = find_delimiters(row, syntax.dialect);
  ends.push_back(row.size());

  std::vector<std::string> cells;
  std::uint32_t begin = 0;
  for (const std::size_t end : ends) {
    field_span field{begin, static_cast<std::uint32_t>(end)};
    begin = field.end + 1;
    if (syntax.dialect.quoting && row[field.begin] == '"') field = unquote(row.data(), field);
    cells.push_back(row.substr(field.begin, field.end - field.begin));
  }
  return cells;
}

std::vector<std::size_t> find_delimiters(std::string_view text, dialect rules) {
  std::vector<std::size_t> offsets;
  walk_row(text, rules, [&](std::size_t at) {
    if (offsets.size() < most_columns) offsets.push_back(at);
  });
  return offsets;
}

}  // namespace twinfold::detail
