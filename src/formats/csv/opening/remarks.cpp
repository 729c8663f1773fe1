#include "formats/csv/opening/remarks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "core/text.hpp"
#include "formats/csv/cpu/structurals.hpp"
#include "formats/csv/faults.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "formats/csv/opening/row_sample.hpp"
#include "formats/csv/opening/totals.hpp"
#include "formats/csv/remedies.hpp"

namespace twinfold::detail {
namespace {

std::string describe_table(const open_source& table) {
  const char delimiter = table.layout.dialect.delimiter;
  std::string text = table.splits_at_blanks ? ", split at blanks"
                                            : ", delimiter " + quote_for_message({&delimiter, 1});
  if (table.columns.empty()) return text + ", no rows";
  text += fmt::format(", {}, {} on line {}", counted(table.columns.size(), "column"),
                      table.has_header && !table.has_given_names ? "header" : "first row",
                      table.header_line);
  if (table.quotes.has_backslashes) text += ", backslash escapes";
  if (table.layout.trims) text += ", cells trimmed";
  if (table.quotes.is_padded) text += ", spaces around quotes";
  if (table.layout.widths.widest_ends_empty) text += ", rows end in a delimiter";
  return text;
}

enum class units_sign { none, weak, strong };

/// Words or signs where the other rows have numbers. One word beside a label may be a bad cell.
units_sign sign_of_units(const row_sample& rows, const std::vector<column_kind>& columns,
                         char delimiter) {
  // A dash is the unit of a plain number, but in a short table it is more likely a missing value.
  if (rows.size() > 3 && is_ruled_line(rows[1].text, delimiter, 1)) return units_sign::weak;
  const row_fit fit(rows.kinds(1), columns);
  if (fit.values + fit.years != 0 || without_mark(rows[1].text) == rows[0].text)
    return units_sign::none;
  std::size_t units = 0;
  std::size_t labels = 0;
  bool has_brackets = false;
  for (std::size_t i = 0; i < std::min(columns.size(), rows.cells(1).size()); ++i) {
    const std::string_view cell = strip_spaces(rows.cells(1)[i]);
    const bool is_unit = is_words(rows.kinds(1)[i]) || cell == "%" || cell == "$";
    (is_typed(columns[i].kind) ? units : labels) += is_unit ? 1 : 0;
    has_brackets = has_brackets || cell.ends_with(')') || cell.ends_with(']');
  }
  if (units > 1 || (units == 1 && (has_brackets || (labels == 0 && columns.size() > 1))))
    return units_sign::strong;
  for (std::size_t index = 2; units == 1 && index < std::min<std::size_t>(rows.size(), 16); ++index)
    if (row_fit(rows.kinds(index), columns).names != 0) return units_sign::none;
  return units == 1 && rows.size() > 3 ? units_sign::weak : units_sign::none;
}

bool is_alike_but_for_quotes_and_case(std::string_view a, std::string_view b) {
  const auto letters = std::views::filter([](char byte) { return byte != '"' && byte != ' '; });
  return std::ranges::equal(a | letters, b | letters, [](char x, char y) {
    return equal_but_for_case({&x, 1}, {&y, 1});
  });
}

std::string way_to_leave_out_row(const open_source& table, std::string_view row) {
  return table.comment.empty() && printable(row) == row
             ? fmt::format("To leave it out, give --comment {}.", quote_for_shell(row))
             : "Remove it from the file.";
}

/// Some jobs answer every row, even one of bare delimiters. `rows` starts on `line`.
void remark_on_empty_rows(const open_source& table, std::string_view rows, std::uint64_t line) {
  const row_widths widths = table.layout.widths;
  if (!widths.keeps_empty || widths.usual == 1) return;
  const std::size_t at =
      find_line(rows, std::string(widths.usual - 1, table.layout.dialect.delimiter));
  if (at < rows.size())
    table.log->note(source_log::oddity::empty_row, line + count_line_ends(rows.substr(0, at)));
}

}  // namespace

void remark_on_start(const open_source& source) {
  source_log::opening& opened = source.log->opened;
  opened.name = source.bytes->name();
  if (source.layout.kind == record_kind::items) return;
  const std::string_view sample = sample_of(source);
  opened.detected = source.storage;
  opened.bare_rows = source.bare_rows;
  opened.is_empty = sample.empty();
  opened.is_utf8 = is_utf8(whole_characters(sample, sample_size)) && is_utf8(source.first_row);
  if (source.layout.kind != record_kind::rows) return;

  opened.detected += describe_table(source);
  for (const auto& [line, text] : source.warnings) source.log->warn(line, text);
  if (!sample.empty()) warn_of_totals_at_start(source);
  remark_on_empty_rows(source, whole_lines(sample), source.first_line);

  const record_layout& layout = source.layout;
  opened.styles = layout.styles;
  for (std::size_t i = 0; i < layout.styles.size(); ++i) {
    const std::size_t field =
        layout.selected[layout.selected.size() - layout.styles.size() + i].field;
    const std::string& label = opened.number_columns.emplace_back(column_label(source, field));
    if (layout.styles[i].rule == decimal_rule::comma || layout.styles[i].symbol_size != 0)
      opened.detected += fmt::format("; {}: {}", label, describe(layout.styles[i]));
  }
}

void remark_on_end(const open_source& table, std::uint64_t end_line) {
  if (table.ending) return;
  const std::string tail = table.bytes->tail();
  const std::string_view rows = std::string_view(tail).substr(first_line_of(tail).whole_size());
  const std::uint64_t line = end_line - count_line_ends(rows);
  warn_of_totals_at_end(table, rows, line);
  remark_on_empty_rows(table, rows, line);
}

void remark_on_rows_below_header(open_source& table, const row_sample& rows) {
  const auto line_of = [&](std::size_t index) {
    return table.header_line + count_line_ends({rows[0].text.data(), rows[index].text.data()});
  };
  if (rows.size() > 2 && rows[1].width() == rows[0].width()) {
    const units_sign sign = sign_of_units(rows, rows.columns_from(2, table.columns.size()),
                                          table.layout.dialect.delimiter);
    const std::string remedy =
        sign == units_sign::none ? "" : way_to_leave_out_row(table, rows[1].text);
    if (sign == units_sign::strong) table.units = {line_of(1), remedy};
    if (sign != units_sign::none)
      table.warnings.emplace_back(line_of(1),
                                  "this row looks like units, and was counted as data. " + remedy);
  }
  for (std::size_t index = 2; rows[0].width() > 1 && index < rows.size(); ++index) {
    const std::string_view text = without_mark(rows[index].text);
    if (text == rows[0].text || !is_alike_but_for_quotes_and_case(text, rows[0].text)) continue;
    table.warnings.emplace_back(line_of(index),
                                "this row looks like the header, and was counted as data. " +
                                    way_to_leave_out_row(table, rows[index].text));
    break;
  }
  for (std::size_t index = 2; index + 1 < rows.size(); ++index) {
    if (!rows[index].follows_blank || rows[index + 1].follows_blank ||
        rows[index].width() != rows[0].width() || without_mark(rows[index].text) == rows[0].text)
      continue;
    const row_fit fit(rows.kinds(index), rows.columns_from(index + 1, rows[index].width()));
    if (fit.names == 0 || fit.values != 0) continue;
    table.warnings.emplace_back(
        line_of(index),
        "another table seems to start here, and was counted as rows of the first. " +
            second_table_remedy(table, line_of(index), rows.last_text_from(index)));
    return;
  }
}

void remark_on_quotes(const open_source& table, std::string_view rows, std::uint64_t line) {
  const dialect rules = table.layout.dialect;
  if (rules.delimiter != '\t' || !has_quoted_line_feed(rows, rules.delimiter)) return;
  for (std::string_view rest = rows; !rest.empty();) {
    const std::string_view row = rest.substr(0, measure_row(rest, {rules}).size);
    const std::uint64_t lines = count_line_ends(row);
    if (lines > 1 && swallows_rows(row, rules))
      return table.log->note(source_log::oddity::swallowed_rows, line);
    line += lines;
    rest.remove_prefix(row.size());
  }
}

}  // namespace twinfold::detail
