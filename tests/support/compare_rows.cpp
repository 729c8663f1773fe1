#include "support/compare_rows.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "formats/input_plan.hpp"
#include "support/jobs.hpp"
#include "support/reference.hpp"

namespace test {
namespace {

struct outcome {
  value_counts rows;
  std::uint64_t bare_rows = 0;
  std::uint64_t bad_rows = 0;
  std::uint64_t failing_line = 0;

  bool operator==(const outcome&) const = default;
  std::string describe() const {
    return fmt::format("{} distinct, {} bare and {} bad rows, failing on line {}", rows.size(),
                       bare_rows, bad_rows, failing_line);
  }
};

outcome read_plainly(const std::string& text, const twinfold::detail::open_source& opened,
                     const std::vector<std::size_t>& columns) {
  const auto [delimiter, quoting] = opened.syntax().dialect;
  const reference_rules rules{delimiter,
                              quoting,
                              opened.comment,
                              opened.quotes.has_backslashes,
                              opened.quotes.is_padded,
                              opened.layout.doubts_backslashes};
  const std::string& header = opened.header.text;
  const twinfold::detail::row_widths widths = opened.layout.widths;
  const std::size_t needed = columns.empty() ? 1 : std::ranges::max(columns) + 1;
  const bool is_one_column = std::max<std::size_t>(widths.usual, needed) == 1;
  outcome found{.rows = {}, .bare_rows = opened.bare_rows};
  for (const reference_row& row : read_rows(text.substr(opened.data_start), rules)) {
    if (row.written == opened.underline && !row.written.empty()) continue;
    if (!header.empty() && !row.is_misquoted &&
        (row.written == header || row.written == "\xEF\xBB\xBF" + header))
      continue;
    const std::size_t width = row.cells.size();
    const bool fits = width >= needed && width >= widths.least && width <= widths.most &&
                      (!widths.widest_ends_empty || width < widths.most || row.ends_in_delimiter);
    const bool is_empty = !row.has_quotes && std::ranges::all_of(row.cells, &std::string::empty);
    const bool is_blank = !row.has_quotes && width == 1 && !is_one_column &&
                          row.cells[0].find_first_not_of(" \t\x1A") == std::string::npos;
    if (row.is_misquoted || (!fits && !opened.skips_bad_rows && !is_empty && !is_blank))
      return {.rows = {}, .failing_line = opened.first_line + row.line - 1};
    if (is_empty || is_blank) {
      found.bare_rows += width > 1 ? 1 : 0;
    } else if (!fits) {
      ++found.bad_rows;
    } else {
      std::string key;
      for (const std::size_t column : columns) key += row.cells[column] + '\x1f';
      ++found.rows[key];
    }
  }
  return found;
}

outcome read_with_engine(const twinfold::table_input& table, const twinfold::context& ctx) {
  try {
    const auto result = twinfold::run(whole_rows{}, table, ctx);
    outcome found{{}, result.stats().bare_rows, result.stats().bad_rows};
    for (const auto [key, count] : result) found.rows.emplace(key, count);
    return found;
  } catch (const twinfold::input_error& failure) {
    return {.rows = {}, .failing_line = failure.where().line};
  }
}

}  // namespace

std::string compare_rows(const std::string& text, const twinfold::table_options& options,
                         const std::vector<std::size_t>& columns, const twinfold::context& ctx) {
  const auto table = twinfold::rows(twinfold::source::memory(text), options);
  const outcome expected = read_plainly(text, plan_of(table).first, columns);
  const outcome found = read_with_engine(table.select(columns), ctx);
  return found == expected ? ""
                           : fmt::format("found {}, not {}", found.describe(), expected.describe());
}

}  // namespace test
