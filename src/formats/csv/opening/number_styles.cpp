#include "formats/csv/opening/number_styles.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "formats/csv/cpu/scanner.hpp"
#include "formats/csv/faults.hpp"
#include "formats/csv/scanned_columns.hpp"
#include "formats/csv/tidy_rows.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t longest_cell = 4 * most_digits;  // Longer ones are no evidence.

bool reads_with(std::string_view cell, char point, std::string_view symbol) {
  return scan_with_point(cell, point, symbol).status == number_status::valid;
}

void set_symbol(number_style& style, std::string_view symbol) {
  style.symbol_size =
      static_cast<std::uint8_t>(symbol.copy(style.symbol_bytes, number_style::longest_symbol));
}

bool is_settled(decimal_rule rule) {
  return rule == decimal_rule::point || rule == decimal_rule::comma;
}

/// What the cells of one column have shown.
struct style_evidence {
  number_style style;
  bool symbol_trails = false;
  // Of cells that read with either decimal mark.
  bool has_comma = false;
  bool has_no_mark = false;
  std::string first_with_point = {};

  void learn_from(std::string_view cell) {
    const auto is_plain = [&](char byte) {
      return is_digit(byte) || byte == '-' || (is_settled(style.rule) && byte == style.point());
    };
    if (cell.size() > longest_cell || std::ranges::all_of(cell, is_plain)) {
      has_no_mark = has_no_mark || !cell.empty();
      return;
    }
    const std::string_view symbol =
        style.symbol_size != 0 ? std::string_view(style.symbol()) : symbol_in(cell);
    if (is_settled(style.rule) && (style.symbol_size != 0 || symbol.empty())) return;

    const bool with_point = reads_with(cell, '.', symbol);
    const bool with_comma = reads_with(cell, ',', symbol);
    if (!with_point && !with_comma) return;
    if (style.symbol_size == 0) set_symbol(style, symbol);
    if (is_settled(style.rule)) return;
    if (with_point != with_comma)
      style.rule = with_point ? decimal_rule::point : decimal_rule::comma;
    symbol_trails |= !symbol.empty() && cell.find(symbol) < cell.size() &&
                     cell.find(symbol) > cell.find_first_of("0123456789");
    if (holds(cell, ','))
      has_comma = true;
    else if (!holds(cell, '.'))
      has_no_mark = true;
    else if (first_with_point.empty())
      first_with_point = cell;
  }

  /// Those who write dollars or pounds in front of a number mark its thousands with a comma.
  number_style conclusion() const {
    constexpr std::string_view english[] = {"$",  "£",   "US$", "A$",  "AU$",
                                            "C$", "CA$", "NZ$", "HK$", "S$"};
    number_style found = style;
    if (!is_settled(style.rule) && !symbol_trails && (style.trusts_point() || has_comma) &&
        std::ranges::find(english, std::string_view(style.symbol())) != std::end(english))
      found.rule = decimal_rule::point;
    return found;
  }

  /// Like 1.200 beside 850.
  bool may_mark_thousands_with_points() const {
    return style.rule == decimal_rule::assumed_point && !first_with_point.empty() && has_no_mark &&
           !has_comma;
  }
};

void learn_from(row cells, const record_layout& layout, std::span<style_evidence> columns) {
  for (std::size_t column = 0; column < columns.size(); ++column)
    if (const bytes cell = cells[cells.size() - columns.size() + column];
        !is_among_markers(cell, layout.missing))
      columns[column].learn_from(cell);
}

/// Where the rows that the filter may want show other styles than `columns` has, takes those.
void prefer_wanted_rows(const open_source& table, std::span<style_evidence> columns,
                        const number_style& guess) {
  const sample_filter& filter = *table.filter;
  std::vector<style_evidence> shown(columns.size(), {guess});
  std::vector<column_view> views;
  scan_sample(table, [&](const record_batch& batch) {
    view_as_columns(batch, views);
    for (std::size_t i = 0; i < batch.count; ++i)
      if (filter.may_want(views.data(), i)) learn_from(batch.get<row>(i), table.layout, shown);
  });
  const std::size_t first_number = table.layout.selected.size() - columns.size();
  std::vector<bool> is_tested(table.layout.selected.size());
  for (std::size_t i = 0; i < filter.tests_column.size(); ++i)
    is_tested[table.layout.batch_columns[i]] = filter.tests_column[i];
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (is_tested[first_number + i]) continue;
    if (is_settled(shown[i].style.rule)) columns[i].style.rule = shown[i].style.rule;
    if (shown[i].style.symbol_size != 0) set_symbol(columns[i].style, shown[i].style.symbol());
  }
}

}  // namespace

std::string_view symbol_in(std::string_view cell) {
  constexpr std::int32_t per_mille = 0x2030;
  constexpr std::int32_t wide_percent = 0xFF05;
  for (std::size_t at = 0; at < cell.size();) {
    const auto [code_point, size] = first_character(cell.substr(at));
    const bool is_symbol =
        code_point == '$' || code_point == '%' || code_point == per_mille ||
        code_point == wide_percent ||
        (code_point >= 0x80 && utf8proc_category(code_point) == UTF8PROC_CATEGORY_SC);
    if (is_symbol) {
      std::size_t begin = at;
      while (code_point == '$' && begin > 0 && at - begin < 3 && cell[begin - 1] >= 'A' &&
             cell[begin - 1] <= 'Z')
        --begin;
      return cell.substr(begin, at + size - begin);
    }
    at += size;
  }
  return {};
}

std::string join_markers(const std::vector<std::string>& markers) {
  std::string joined;
  for (const std::string& marker : markers)
    joined.append(std::string_view(strip_spaces(marker))) += '\n';
  return joined;
}

bool could_be_number(std::string_view cell) {
  if (cell.size() > longest_cell) return false;
  const std::string_view symbol = symbol_in(cell);
  return reads_with(cell, '.', symbol) || reads_with(cell, ',', symbol);
}

std::optional<double> rough_number(std::string_view cell, char point) {
  if (cell.size() > longest_cell) return std::nullopt;
  const std::string_view symbol = symbol_in(cell);
  number_text number = scan_with_point(cell, point, symbol);
  if (number.status == number_status::invalid)
    number = scan_with_point(cell, point == '.' ? ',' : '.', symbol);
  if (number.status != number_status::valid) return std::nullopt;
  double value = 0;
  while (number.digit_count != 0) value = 10 * value + (number.take_digit() - '0');
  return (number.negative ? -value : value) * std::pow(10.0, number.exponent);
}

void scan_rows(const open_source& table, std::string_view rows, const sample_consumer& consume) {
  std::string text;
  text.reserve(rows.size() + 1 + text_padding);
  text.append(rows).append(1, '\n').append(text_padding, '\0');
  rows = {text.data(), text.size() - text_padding};
  if (const text_counts counts = count_text(rows, table.header);
      needs_tidying(rows, table.syntax(), counts))
    text = tidy_rows(rows, table.syntax(), counts).text.append(text_padding, '\0');
  cpu::scanner().scan_good_rows({text.data(), text.size() - text_padding}, table.layout, consume);
}

void scan_sample(const open_source& table, const sample_consumer& consume) {
  scan_rows(table, whole_lines(sample_of(table)), consume);
}

void settle_styles(open_source& table, std::size_t count, const table_options& options) {
  if (count == 0) return;
  record_layout& layout = table.layout;
  const number_style guess = first_guess(table, options);
  std::vector<style_evidence> columns(count, {guess});
  const auto conclude = [&] {
    layout.styles.resize(count);
    std::ranges::transform(columns, layout.styles.begin(), &style_evidence::conclusion);
  };
  scan_sample(table, [&](const record_batch& batch) {
    for (std::size_t i = 0; i < batch.count; ++i) learn_from(batch.get<row>(i), layout, columns);
  });
  conclude();
  if (table.filter != nullptr) {
    prefer_wanted_rows(table, columns, guess);
    conclude();
  }

  // Where the comma is the delimiter, it is not likely to be the decimal mark too.
  const auto doubtful =
      std::ranges::find_if(columns, &style_evidence::may_mark_thousands_with_points);
  if (doubtful == columns.end() || layout.dialect.delimiter == ',') return;
  const selected_column column = layout.selected.end()[doubtful - columns.end()];
  table.warnings.emplace_back(
      table.header_line,
      fmt::format(
          "{} holds {} beside whole numbers, and its point is read as a decimal mark. If it "
          "marks thousands, give --decimal comma; --decimal point says that it does not.",
          column_label(table, column.field), quote_for_message(doubtful->first_with_point)));
}

number_style first_guess(const open_source& table, const table_options& options) {
  number_style style;
  if (options.decimal)
    style.rule =
        *options.decimal == decimal_mark::comma ? decimal_rule::comma : decimal_rule::point;
  else
    style.rule = table.layout.dialect.delimiter == ';' ? decimal_rule::doubtful_point
                                                       : decimal_rule::assumed_point;
  set_symbol(style, options.symbol);
  return style;
}

std::string describe(const number_style& style) {
  std::string text = style.rule == decimal_rule::comma ? "decimal comma" : "decimal point";
  if (!is_settled(style.rule)) text += " by default";
  if (style.symbol_size != 0) text += ", symbol " + quote_for_message(style.symbol());
  return text;
}

std::optional<style_fault> explain(std::string_view cell, const number_style& style) {
  if (scan_styled_number(cell, style).status != number_status::invalid ||
      cell.size() > longest_cell)
    return std::nullopt;
  const std::string_view own = style.symbol();
  if (reads_with(cell, style.point(), own))
    return style_fault{fmt::format("its {} could be a decimal mark or a thousands mark",
                                   holds(cell, ',') ? "comma" : "point"),
                       "Say which with --decimal point or --decimal comma.", true};

  const bool is_comma = style.point() == ',';
  if (reads_with(cell, is_comma ? '.' : ',', own))
    return style_fault{fmt::format("it has a decimal {}, but the column is read with a decimal {}",
                                   is_comma ? "point" : "comma", is_comma ? "comma" : "point"),
                       "Correct the cell, or give --decimal point or --decimal comma."};

  if (!could_be_number(cell)) return std::nullopt;
  const std::string found = quote_for_message(symbol_in(cell));
  if (own.empty())
    return style_fault{
        fmt::format("no number in the column's first 1 MiB has the symbol {}", found),
        fmt::format("If all its numbers are in that unit, give --symbol '{}'.", symbol_in(cell))};
  return style_fault{
      fmt::format("it has the symbol {}, but the column's is {}", found, quote_for_message(own)),
      "Convert the column to one unit."};
}

}  // namespace twinfold::detail
