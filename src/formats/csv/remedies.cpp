#include "formats/csv/remedies.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/csv/faults.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/opening/row_sample.hpp"
#include "formats/csv/opening/totals.hpp"
#include "formats/csv/quote_styles.hpp"

namespace twinfold::detail {
namespace {

/// A table's last lines, from the last that holds a given text on.
struct closing_lines {
  /// Has none where the end is not known yet, as that of a long stream.
  closing_lines(const open_source& table, std::string_view part) {
    const std::string tail = table.ending.value_or(table.bytes->size() ? table.bytes->tail() : "");
    const std::size_t found = part.empty() ? std::string::npos : tail.rfind(part);
    if (found == std::string::npos) return;
    const auto line_start = [&](std::size_t at) { return tail.find_last_of("\r\n", at) + 1; };
    const std::size_t start = line_start(found);
    const std::string_view before = without_blank_end({tail.data(), start});
    const std::size_t above = before.empty() ? start : line_start(before.size() - 1);
    const bool follows_totals =
        above != 0 &&
        std::ranges::any_of(split_row(std::string_view(tail).substr(above), table.syntax()),
                            mentions_totals);
    footer = tail.substr(follows_totals && !mentions_totals(part) ? above : start);
    text = tail.substr(start);
    follows_blank =
        count_line_ends(std::string_view(tail).substr(before.size(), start - before.size())) > 1;
  }

  /// Whether none of them is like the table's rows, but for totals.
  bool hold_no_data(const open_source& table) const {
    const row_sample rows(text, table.syntax(), table.layout.missing);
    for (std::size_t index = 0; index < rows.size(); ++index) {
      const std::vector<std::string>& cells = rows.cells(index);
      const auto empty = static_cast<std::size_t>(std::ranges::count(cells, ""));
      if (cells.size() >= table.layout.widths.least && cells.size() <= table.layout.widths.most &&
          2 * empty < cells.size() && std::ranges::none_of(cells, mentions_totals))
        return false;
    }
    return !text.empty();
  }

  std::string text;
  std::string footer;  // The same, and any row of totals just above.
  bool follows_blank = false;
};

}  // namespace

std::string footer_flag(const open_source& table, std::string_view ending) {
  return fmt::format("--skip-footer {}", table.footer_lines != 0
                                             ? table.footer_lines + count_line_ends(ending)
                                             : count_line_ends(without_blank_end(ending)) + 1);
}

std::string second_table_remedy(const open_source& table, std::uint64_t line,
                                std::string_view ending) {
  return fmt::format("To read the rows above it, give {}; to read from it on, --skip {}.",
                     ending.empty() ? "--skip-footer" : footer_flag(table, ending), line - 1);
}

bool looks_split_at_blanks(const open_source& table, std::string_view row) {
  const row_syntax blanks{{' ', true}, true};
  if (table.splits_at_blanks || measure_row(table.first_row, blanks).unclosed_quote) return false;
  const std::vector<std::string> first = split_row(table.first_row, blanks);
  return first.size() > std::max<std::size_t>(table.columns.size(), 2) &&
         measure_row(row, blanks).fields == first.size() &&
         std::ranges::any_of(split_row(row, blanks), [](std::string_view cell) {
           return is_typed(kind_of_cell(cell, {}));
         });
}

std::string width_remedy(const open_source& table, std::uint64_t line, std::string_view row,
                         std::size_t fields) {
  const dialect rules = table.layout.dialect;
  const std::size_t expected = table.field_count();
  if (!table.quotes.has_backslashes && !table.splits_at_blanks &&
      (find_escaped_separator(row, rules.delimiter) < row.size() || row.ends_with('\\')))
    return escape_remedy;
  if (rules.delimiter == '\t' && swallows_rows(row, rules)) return quote_remedy;
  if (!table.quotes.is_padded && !table.layout.trims && fields > expected &&
      find_padded_quote(row, rules.delimiter) < row.size())
    return "A space stands before a quote. If that quote opens a cell, give --trim.";
  if (table.is_header_short && fields == expected + 1)
    return fmt::format("{} Or else a cell that holds {} needs quotes.", unnamed_remedy,
                       quote_for_message({&rules.delimiter, 1}));
  if (row.starts_with('#') && table.comment.empty())
    return "If it is a comment, give --comment '#'.";
  if (looks_split_at_blanks(table, row)) return blanks_remedy;

  const closing_lines closing(table, row);
  if (closing.follows_blank && line > table.first_line)
    return "It follows a blank line. " + second_table_remedy(table, line, closing.footer);
  if (fields < expected)
    return fmt::format(
        "Complete the row, or leave it out with {}, --comment or --skip-bad-rows. --ragged allows "
        "short rows.",
        closing.hold_no_data(table) ? footer_flag(table, closing.footer) : "--skip-footer");
  return fmt::format(
      "A cell that holds {} needs quotes. Or give --delimiter, --skip for notes above the header, "
      "or --ragged.",
      quote_for_message({&rules.delimiter, 1}));
}

std::optional<std::string> cell_remedy(const open_source& table, std::uint64_t line,
                                       std::string_view cell) {
  if (!is_utf8(cell)) return fmt::format("It has a byte that is not UTF-8. {}", encoding_remedy);
  if (line == table.units.line) return "This row looks like units. " + table.units.remedy;
  if (const closing_lines closing(table, cell); table.columns.size() > 1 || mentions_totals(cell))
    if (closing.hold_no_data(table))
      return fmt::format("If the table ends above this row, give {}.",
                         footer_flag(table, closing.footer));
  if (!mentions_totals(cell)) return std::nullopt;
  return fmt::format(
      "If it is the last row, leave it out with --skip-footer {}; if it starts its line, with "
      "--comment {}.",
      table.footer_lines + 1, quote_for_shell(cell));
}

}  // namespace twinfold::detail
