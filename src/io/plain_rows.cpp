#include "io/plain_rows.hpp"

#include <cstdint>
#include <utility>

#include "io/fields.hpp"
#include "io/quotes.hpp"

namespace twinfold::detail {
namespace {

constexpr int rows_sampled = 256;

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

/// Higher is better: the share of rows as wide as the first, then the fewest stray quotes.
using fit = std::pair<double, std::int64_t>;

std::optional<fit> fit_of(std::string_view sample, dialect rules) {
  std::size_t width = 0;
  int rows = 0;
  int agreeing = 0;
  std::size_t stray_quotes = 0;
  while (!sample.empty() && rows < rows_sampled) {
    const row_shape shape = measure_row(sample, rules);
    sample.remove_prefix(shape.size);
    if (shape.is_blank) continue;
    if (rows == 0) width = shape.fields;
    if (width == 1) break;
    // A last row that is too short may only have been cut off.
    if (!shape.has_line_end && shape.fields < width) break;
    ++rows;
    agreeing += shape.fields == width ? 1 : 0;
    stray_quotes += shape.stray_quotes;
  }
  if (rows == 0) return std::nullopt;
  return fit{static_cast<double>(agreeing) / rows, -static_cast<std::int64_t>(stray_quotes)};
}

}  // namespace

row_shape measure_row(std::string_view text, dialect rules) {
  return walk_row(text, rules, [](std::size_t) {});
}

std::vector<std::string> split_row(std::string_view row, dialect rules) {
  std::vector<std::uint32_t> marks{~std::uint32_t{0}};
  const row_shape shape = walk_row(
      row, rules, [&](std::size_t at) { marks.push_back(static_cast<std::uint32_t>(at)); });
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

char detect_delimiter(std::string_view sample, bool quoting) {
  char best = ',';
  std::optional<fit> best_fit;
  // Ties go to the one that is rarest inside cells: in `a;1,5` the comma belongs to a number.
  for (const char candidate : {'\t', ';', '|', ','}) {
    if (const auto found = fit_of(sample, {candidate, quoting}); found > best_fit) {
      best = candidate;
      best_fit = found;
    }
  }
  return best;
}

}  // namespace twinfold::detail
