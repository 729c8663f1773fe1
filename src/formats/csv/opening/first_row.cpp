#include "formats/csv/opening/first_row.hpp"

#include <algorithm>
#include <charconv>
#include <unordered_map>
#include <unordered_set>

#include "core/text.hpp"

namespace twinfold::detail {
namespace {

/// Like 0, 1, 2 or the months 1 to 12, which name columns.
bool counts_up(std::span<const std::string> cells, std::span<const cell_kind> kinds) {
  std::vector<long> numbers;
  for (std::size_t i = 0; i < cells.size(); ++i)
    if (const bytes cell = strip_spaces(cells[i]); kinds[i] == cell_kind::digits)
      std::from_chars(cell.begin(), cell.end(), numbers.emplace_back());
  return numbers.size() > 1 && std::ranges::adjacent_find(numbers, [](long a, long b) {
                                 return b - 1 != a;
                               }) == numbers.end();
}

/// How the cells of the first row compare with the other cells of their columns.
struct recurrence {
  std::size_t recurring = 0;
  /// Absent from a column in which a new value is rare, or with no digit where all others have one.
  std::size_t strangers = 0;
  std::size_t like_codes = 0;
  std::size_t whole_copies = 0;
  bool other_rows_recur = false;
};

recurrence compare_cells(const row_sample& rows, std::size_t first,
                         std::span<const std::string> cells, std::span<const cell_kind> kinds,
                         std::span<const column_kind> columns) {
  recurrence found;
  std::vector<std::size_t> others;
  std::unordered_set<std::string_view> seen;
  for (std::size_t index = first + 1; index < rows.size(); ++index) {
    if (without_mark(rows[index].text) == rows[first].text) {
      ++found.whole_copies;
    } else if (rows.cells(index).size() == cells.size()) {
      others.push_back(index);
      found.other_rows_recur |= !seen.insert(rows[index].text).second;
    }
  }
  for (std::size_t i = 0; i < cells.size(); ++i) {
    if (kinds[i] == cell_kind::missing) continue;
    std::unordered_map<std::string_view, std::size_t> counts;
    for (const std::size_t index : others) ++counts[rows.cells(index)[i]];
    // Good and Turing: the share of values seen once is the chance that the next one is new.
    const auto once = static_cast<std::size_t>(
        std::ranges::count_if(counts, [](const auto& each) { return each.second == 1; }));
    const bool is_code_column = columns[i].kind == cell_kind::code;
    if (counts.contains(cells[i]))
      ++found.recurring;
    else if (is_code_column ? kinds[i] == cell_kind::text
                            : others.size() >= 4 && 10 * once <= others.size())
      ++found.strangers;
    else if (is_code_column)
      ++found.like_codes;
  }
  return found;
}

}  // namespace

first_row judge_first_row(const row_sample& rows, std::size_t index,
                          std::span<const std::string> cells) {
  using enum first_row::verdict;
  std::vector<cell_kind> kinds;
  for (const std::string& cell : cells) kinds.push_back(rows.kind_of(cell));
  if (index + 1 >= rows.size()) {
    const bool has_values = std::ranges::any_of(
        kinds, [](cell_kind kind) { return is_typed(kind) && kind != cell_kind::year; });
    const bool has_decimals = std::ranges::count(kinds, cell_kind::number) != 0;
    return {has_decimals ? data : has_values ? unclear : header, false, has_values};
  }

  const std::vector<column_kind> columns = rows.columns_from(index + 1, cells.size());
  const row_fit fit(kinds, columns);
  if (const std::size_t names = fit.names + (fit.years > 1 ? fit.years : 0); names != 0)
    return {fit.plain_values >= names ? unclear : header, true};
  if (fit.plain_values != 0) return {data, false, true};

  const recurrence cells_below = compare_cells(rows, index, cells, kinds, columns);
  first_row found{unclear, false, fit.values != 0};
  const std::size_t recurring =
      cells_below.recurring + (cells.size() == 1 ? cells_below.whole_copies : 0);
  if (recurring != 0) {
    if (recurring >= cells_below.strangers && fit.years == 0 && !counts_up(cells, kinds))
      found.is = data;
  } else if (std::ranges::none_of(kinds, is_typed) && cells_below.like_codes == 0 &&
             (cells_below.strangers != 0 ||
              (cells_below.whole_copies != 0 && !cells_below.other_rows_recur))) {
    found.is = header;
  }
  found.shares_cells = recurring != 0;
  return found;
}

}  // namespace twinfold::detail
