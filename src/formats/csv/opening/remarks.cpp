#include "formats/csv/opening/remarks.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/csv/cpu/structurals.hpp"
#include "formats/csv/faults.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/opening/column_index.hpp"
#include "formats/csv/opening/number_styles.hpp"
#include "formats/csv/plain_rows.hpp"

namespace twinfold::detail {
namespace {

constexpr std::string_view words_for_totals[] = {
    "total",  "totals", "grand total",   "subtotal",       "sum",
    "summe",  "gesamt", "gesamtsumme",   "gesamtergebnis", "insgesamt",
    "totale", "totaal", "total général", "total general",  "suma",
    "somme",  "итого",  "合計",          "合计",           "総計",
    "总计"};

bool names_totals(std::string_view cell) {
  const std::string folded = fold_name(cell);
  std::string_view label = folded;
  label = strip_spaces(label.substr(0, label.find_first_of(":(")));
  return std::ranges::find(words_for_totals, label) != std::end(words_for_totals);
}

std::string describe_table(const open_source& table) {
  const char delimiter = table.layout.dialect.delimiter;
  std::string text = table.splits_at_blanks ? ", split at blanks"
                                            : ", delimiter " + quote_for_message({&delimiter, 1});
  if (table.columns.empty()) return text + ", no rows";
  text += fmt::format(", {}, {} on line {}", counted(table.columns.size(), "column"),
                      table.has_header ? "header" : "first row", table.header_line);
  if (table.layout.widths.widest_ends_empty) text += ", rows end in a delimiter";
  return text;
}

/// Without the last character, which the sample's end may have cut.
std::string_view whole_characters(std::string_view sample) {
  if (sample.size() < sample_size) return sample;
  while (!sample.empty() && (sample.back() & 0xC0) == 0x80) sample.remove_suffix(1);
  return sample.substr(0, sample.size() - 1);
}

}  // namespace

void remark_on_start(const open_source& source) {
  source_log::opening& opened = source.log->opened;
  opened.name = source.bytes->name();
  if (source.layout.kind == record_kind::items) return;
  opened.detected = source.storage;
  opened.bare_rows = source.bare_rows;
  opened.is_utf8 = is_utf8(whole_characters(source.bytes->head(sample_size)));
  if (source.layout.kind != record_kind::rows) return;

  opened.detected += describe_table(source);
  if (source.notes.count != 0)
    source.log->warn(source.notes.line,
                     fmt::format("skipped {} above the header on line {}, starting with {}. Give "
                                 "--skip to say how many lines to skip.",
                                 counted(source.notes.count, "row"), source.header_line,
                                 quote_for_message(source.notes.first)));

  const record_layout& layout = source.layout;
  opened.styles = layout.styles;
  bool has_warned = !source.has_header;
  for (std::size_t i = 0; i < layout.styles.size(); ++i) {
    const std::size_t field =
        layout.selected[layout.selected.size() - layout.styles.size() + i].field;
    const std::string& label = opened.number_columns.emplace_back(column_label(source, field));
    opened.detected += fmt::format("; {}: {}", label, describe(layout.styles[i]));
    if (has_warned || !could_be_number(source.columns[field])) continue;
    source.log->warn(
        source.header_line,
        fmt::format("the name of {} is a number. If that row is data, give --no-header.", label));
    has_warned = true;
  }
}

void remark_on_end(const open_source& table, std::uint64_t end_line) {
  const std::string tail = table.bytes->tail();
  const row_syntax syntax = table.syntax();
  std::string_view before = tail;
  for (std::size_t start = 0; (start = start_of_last_lines(before, 1)) != 0;
       before = before.substr(0, start)) {
    const row_shape shape = measure_row(before.substr(start), syntax);
    if (shape.is_blank) continue;
    const std::uint64_t line = end_line - count_line_ends(std::string_view(tail).substr(start));
    if (line < table.first_line || shape.unclosed_quote) return;
    const std::vector<std::string> cells = split_row(before.substr(start), syntax);
    const auto label = std::ranges::find_if(
        cells, [](const std::string& cell) { return !cell.empty() && !could_be_number(cell); });
    if (label != cells.end() && names_totals(*label))
      table.log->warn(line, fmt::format("the last row, {}, looks like a row of totals, and was "
                                        "counted as data. To leave it out, give --skip-footer 1.",
                                        quote_for_message(*label)));
    return;
  }
}

void remark_on_quotes(const open_source& table, std::string_view rows, std::uint64_t line) {
  const dialect rules = table.layout.dialect;
  if (rules.delimiter != '\t' || !has_quoted_line_feed(rows, rules.delimiter)) return;
  for (std::string_view rest = rows; !rest.empty();) {
    const std::string_view row = rest.substr(0, measure_row(rest, {rules}).size);
    const std::uint64_t lines = count_line_ends(row);
    if (lines > 1 && swallows_rows(row, rules)) return table.log->warn_of_swallowed_rows(line);
    line += lines;
    rest.remove_prefix(row.size());
  }
}

}  // namespace twinfold::detail
