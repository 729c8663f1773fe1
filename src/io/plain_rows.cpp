#include "io/plain_rows.hpp"

#include <cstdint>

#include "io/fields.hpp"
#include "io/quotes.hpp"

namespace twinfold::detail {
namespace {

/// Calls `on_delimiter` with the offset of each one in the first row.
row_shape walk_row(std::string_view text, dialect rules, auto&& on_delimiter) {
  row_shape shape;
  auto state = quote_state::may_open;
  std::size_t field_start = 0;
  for (; shape.size < text.size() && !shape.has_line_end; ++shape.size) {
    const char byte = text[shape.size];
    if (state != quote_state::quoted && byte == '\n') {
      shape.has_line_end = true;
    } else if (state != quote_state::quoted && byte == rules.delimiter) {
      on_delimiter(shape.size);
      ++shape.fields;
      field_start = shape.size + 1;
    } else if (byte != '\r' || (shape.size + 1 < text.size() && text[shape.size + 1] != '\n')) {
      shape.is_blank = false;
    }
    if (!rules.quoting) continue;
    if (byte == '"' && state == quote_state::in_text) ++shape.stray_quotes;
    state = next_state(state, byte, rules.delimiter);
  }
  if (state == quote_state::quoted) shape.unclosed_quote = field_start;
  return shape;
}

}  // namespace

row_shape measure_row(std::string_view text, dialect rules) {
  return walk_row(text, rules, [](std::size_t) {});
}

std::vector<std::string> split_row(std::string_view row, dialect rules) {
  std::vector<std::uint32_t> marks{~std::uint32_t{0}};
  for (const std::size_t at : find_delimiters(row, rules))
    marks.push_back(static_cast<std::uint32_t>(at));
  const row_shape shape = measure_row(row, rules);
  marks.push_back(static_cast<std::uint32_t>(shape.size - (shape.has_line_end ? 1 : 0)));

  std::string text(row);
  std::vector<std::string> cells;
  for (std::size_t i = 0; i < shape.fields; ++i) {
    field_span field = raw_field(text.data(), &marks[i], i + 1 == shape.fields);
    if (rules.quoting && text[field.begin] == '"') field = unquote(text.data(), field);
    cells.push_back(text.substr(field.begin, field.end - field.begin));
  }
  return cells;
}

std::vector<std::size_t> find_delimiters(std::string_view text, dialect rules) {
  std::vector<std::size_t> offsets;
  walk_row(text, rules, [&](std::size_t at) { offsets.push_back(at); });
  return offsets;
}

}  // namespace twinfold::detail
