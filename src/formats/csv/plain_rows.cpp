#include "formats/csv/plain_rows.hpp"

#include <cstdint>

#include "formats/csv/fields.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/quote_styles.hpp"
#include "formats/csv/text_state.hpp"
#include "formats/csv/tidy_rows.hpp"

namespace twinfold::detail {
namespace {

/// Calls `on_delimiter` with the offset of each one in the first row.
row_shape walk_row(std::string_view text, dialect rules, quote_style style, auto&& on_delimiter) {
  row_shape shape;
  text_state state;
  bool was_quoted = false;  // The field has had a closing quote, and no text since.
  std::size_t field_start = 0;
  std::size_t blanks = 0;
  std::size_t at = 0;
  for (; at < text.size(); ++at) {
    const char byte = text[at];
    const bool is_escaped = state.follows_backslash;
    state.advance(byte, rules, style);
    blanks += is_blank(byte) ? 1 : 0;
    if (state.quotes == quote_state::in_text) {
      if (is_blank(byte)) continue;
      if (was_quoted || (byte == '"' && rules.quoting && !is_escaped)) ++shape.stray_quotes;
      was_quoted = false;
      at = state.next_to_matter(text, at + 1, rules.delimiter) - 1;
    } else if (!state.is_between_cells()) {
      at = state.next_to_matter(text, at + 1, rules.delimiter) - 1;
    } else {
      if (byte == '\n' || byte == '\r') break;
      was_quoted = byte == '"';
      if (byte != rules.delimiter) continue;
      on_delimiter(at);
      ++shape.fields;
      field_start = at + 1;
    }
  }
  shape.end_size = line_end_size(text.substr(at));
  shape.size = at + shape.end_size;
  shape.is_blank = at == shape.fields - 1 || (shape.fields == 1 && blanks == at);
  if (state.quotes == quote_state::quoted) shape.unclosed_quote = field_start;
  return shape;
}

row_shape walk_row(std::string_view text, dialect rules, quote_style style = {}) {
  return walk_row(text, rules, style, [](std::size_t) {});
}

/// The spans of the fields of `row`, which is plain and has no line end.
std::vector<field_span> raw_fields(std::string_view row, dialect rules) {
  std::vector<field_span> fields;
  std::uint32_t begin = 0;
  const auto end_field = [&](std::size_t end) {
    if (fields.size() <= most_columns) fields.push_back({begin, static_cast<std::uint32_t>(end)});
    begin = static_cast<std::uint32_t>(end + 1);
  };
  walk_row(row, rules, {}, end_field);
  end_field(row.size());
  return fields;
}

std::string tidied_line(std::string_view text, const row_syntax& syntax) {
  std::string line(text.substr(0, first_line_of(text).size));
  line.resize(join_with_spaces(line, syntax.dialect.quoting, line.data()).size);
  return line;
}

}  // namespace

row_shape measure_row(std::string_view text, const row_syntax& syntax) {
  const bool is_comment = syntax.is_comment(text);
  if (!is_comment && !syntax.splits_at_blanks) return walk_row(text, syntax.dialect, syntax.quotes);
  row_shape shape = is_comment ? row_shape{} : walk_row(tidied_line(text, syntax), syntax.dialect);
  const line_extent line = first_line_of(text);
  shape.size = line.whole_size();
  shape.end_size = line.end_size;
  return shape;
}

std::string plain_row(std::string_view text, const row_syntax& syntax) {
  if (syntax.splits_at_blanks) return tidied_line(text, syntax);
  const row_shape shape = measure_row(text, syntax);
  text = text.substr(0, shape.size - shape.end_size);
  if (!needs_rewriting(text, syntax)) return std::string(text);
  std::string row;
  append_plain_row(text, syntax, row);
  return row;
}

std::vector<std::string> split_row(std::string_view text, const row_syntax& syntax) {
  std::string row = plain_row(text, syntax);
  const dialect rules = syntax.tidied_dialect();
  const std::vector<field_span> fields = raw_fields(row, rules);
  std::vector<std::string> cells;
  cells.reserve(fields.size());
  for (field_span field : fields) {
    if (rules.quoting && row[field.begin] == '"') field = unquote(row.data(), field);
    cells.push_back(row.substr(field.begin, field.end - field.begin));
  }
  return cells;
}

std::optional<misquoted_cell> find_misquoted_cell(std::string_view row,
                                                  const record_layout& layout) {
  if (!layout.dialect.quoting) return std::nullopt;
  const std::vector<field_span> fields = raw_fields(row, layout.dialect);
  for (std::size_t i = 0; i < fields.size(); ++i)
    if (is_misquoted(row.data(), fields[i], layout.doubts_backslashes))
      return misquoted_cell{i, fields[i].begin, fields[i].end - fields[i].begin};
  return std::nullopt;
}

std::vector<std::size_t> find_delimiters(std::string_view text, dialect rules, quote_style style) {
  std::vector<std::size_t> offsets;
  walk_row(text, rules, style, [&](std::size_t at) {
    if (offsets.size() < most_columns) offsets.push_back(at);
  });
  return offsets;
}

}  // namespace twinfold::detail
