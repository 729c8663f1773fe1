#include "formats/csv/opening/cell_kinds.hpp"

#include <algorithm>
#include <array>

#include "formats/csv/opening/number_styles.hpp"

namespace twinfold::detail {
namespace {

bool is_wordlike(char byte) {
  return static_cast<unsigned char>(byte) >= 0x80 || ((byte | 0x20) >= 'a' && (byte | 0x20) <= 'z');
}

/// Like 2026-01-31, 31.1.26, 31/Jan/2026 or 9:30, with anything after it.
bool starts_like_date(bytes cell) {
  take_char(cell, '[');
  const std::size_t first = take_digits(cell).size();
  if (first == 0 || first > 4 || cell.empty()) return false;
  const char mark = cell[0];
  cell = cell.substr(1);
  const std::size_t second = take_digits(cell).size();
  if (mark == ':') return first <= 2 && second == 2;
  if (second == 0 && cell.size() > 3 && std::all_of(cell.begin(), cell.begin() + 3, is_wordlike))
    cell = cell.substr(3);
  else if (second == 0 || second > 3)
    return false;
  return holds("-/.", mark) && take_char(cell, mark) && !take_digits(cell).empty();
}

}  // namespace

cell_kind kind_of_cell(std::string_view cell, std::string_view markers) {
  using enum cell_kind;
  cell = strip_spaces(cell);
  if (marks_missing(cell) || is_among_markers(cell, markers)) return missing;
  if (std::ranges::none_of(cell, is_digit)) {
    if (sign_of_infinity(cell) != 0) return digits;
    return std::ranges::any_of(cell, is_wordlike) ? text : missing;
  }
  if (std::ranges::all_of(cell, is_digit))
    return cell.size() == 4 && cell >= "1800" && cell < "2200" ? year : digits;
  if (scan_number(cell).status == number_status::valid || could_be_number(cell)) return number;
  return starts_like_date(cell) ? date : code;
}

std::vector<column_kind> kinds_of_columns(std::span<const std::span<const cell_kind>> rows,
                                          std::size_t width) {
  using enum cell_kind;
  std::vector<column_kind> columns(width);
  for (std::size_t i = 0; i < width; ++i) {
    std::array<std::size_t, static_cast<std::size_t>(number) + 1> counts{};
    const auto count = [&](cell_kind kind) -> auto& {
      return counts[static_cast<std::size_t>(kind)];
    };
    for (const std::span<const cell_kind> row : rows) ++count(i < row.size() ? row[i] : missing);
    const std::size_t present = rows.size() - count(missing);
    if (present == 0) continue;
    // Among a few cells, one may be a header or a row of units.
    const auto leads = [&](std::size_t part) {
      return part * 4 >= present * (present <= 4 ? 2 : 3);
    };
    const cell_kind kind = count(year) == present                               ? year
                           : leads(count(year) + count(digits) + count(number)) ? number
                           : leads(count(date))                                 ? date
                           : count(text) == 0                                   ? code
                                                                                : text;
    columns[i] = {kind, 2 * present > rows.size()};
  }
  return columns;
}

row_fit::row_fit(std::span<const cell_kind> row, std::span<const column_kind> columns) {
  for (std::size_t i = 0; i < std::min(row.size(), columns.size()); ++i) {
    const cell_kind cell = row[i];
    const cell_kind column = columns[i].kind;
    if (!is_typed(column) || cell == cell_kind::missing) continue;
    if (is_words(cell) || is_numeric(cell) != is_numeric(column)) {
      ++names;
    } else if (cell == cell_kind::year) {
      years += column == cell_kind::year ? 0 : 1;
    } else {
      ++values;
      plain_values += cell == cell_kind::digits ? 0 : 1;
    }
  }
}

}  // namespace twinfold::detail
