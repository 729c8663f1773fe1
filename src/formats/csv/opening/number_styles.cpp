#include "formats/csv/opening/number_styles.hpp"

#include <fmt/format.h>
#include <utf8proc.h>

#include <algorithm>

#include "core/text.hpp"
#include "formats/csv/cpu/scanner.hpp"
#include "formats/csv/plain_rows.hpp"
#include "formats/csv/scanned_columns.hpp"
#include "formats/csv/tidy_rows.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t longest_cell = 4 * most_digits;  // Longer ones are no evidence.

/// The first currency or percent sign in `cell`, with the letters of one like US$.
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

void learn_from(std::string_view cell, number_style& style) {
  const auto is_plain = [&](char byte) {
    return is_digit(byte) || byte == '-' || (is_settled(style.rule) && byte == style.point());
  };
  if (cell.size() > longest_cell || std::ranges::all_of(cell, is_plain)) return;
  const std::string_view symbol =
      style.symbol_size != 0 ? std::string_view(style.symbol()) : symbol_in(cell);
  if (is_settled(style.rule) && (style.symbol_size != 0 || symbol.empty())) return;

  const bool with_point = reads_with(cell, '.', symbol);
  const bool with_comma = reads_with(cell, ',', symbol);
  if (style.symbol_size == 0 && (with_point || with_comma)) set_symbol(style, symbol);
  if (!is_settled(style.rule) && with_point != with_comma)
    style.rule = with_point ? decimal_rule::point : decimal_rule::comma;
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

void learn_from(row cells, const record_layout& layout, std::span<number_style> styles) {
  for (std::size_t column = 0; column < styles.size(); ++column)
    if (const bytes cell = cells[cells.size() - styles.size() + column];
        !is_among_markers(cell, layout.missing))
      learn_from(cell, styles[column]);
}

/// The whole rows of the sample, as the scanner wants them.
std::string sample_rows_of(const open_source& table) {
  const std::string_view sample = sample_of(table);
  std::string text;
  text.reserve(sample.size() + 1 + text_padding);
  text = sample.size() < sample_size ? sample : sample.substr(0, sample.find_last_of("\r\n") + 1);
  text.append(1, '\n').append(text_padding, '\0');
  const std::span<char> rows(text.data(), text.size() - text_padding);
  if (needs_tidying({rows.data(), rows.size()}, table.syntax(),
                    count_text({rows.data(), rows.size()}).has_odd_returns)) {
    text.resize(tidy_rows(rows, table.syntax()).size);
    text.append(text_padding, '\0');
  }
  return text;
}

}  // namespace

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

void scan_sample(const open_source& table, const cpu::scanner::consumer& consume) {
  std::string text = sample_rows_of(table);
  cpu::scanner().scan_good_rows({text.data(), text.size() - text_padding}, table.layout, consume);
}

std::vector<number_style> settle_styles(const open_source& table, std::size_t count,
                                        const table_options& options) {
  std::vector<number_style> styles(count, first_guess(table, options));
  if (count == 0) return styles;
  scan_sample(table, [&](const record_batch& batch) {
    for (std::size_t i = 0; i < batch.count; ++i)
      learn_from(batch.get<row>(i), table.layout, styles);
  });
  return styles;
}

std::vector<number_style> settle_styles_of_wanted_rows(const open_source& table,
                                                       const sample_filter& filter,
                                                       const table_options& options) {
  std::vector<number_style> styles = table.layout.styles;
  std::vector<number_style> shown(styles.size(), first_guess(table, options));
  std::vector<column_view> columns;
  scan_sample(table, [&](const record_batch& batch) {
    view_as_columns(batch, columns);
    for (std::size_t i = 0; i < batch.count; ++i)
      if (filter.may_want(columns.data(), i)) learn_from(batch.get<row>(i), table.layout, shown);
  });
  const std::size_t first_number = table.layout.selected.size() - styles.size();
  std::vector<bool> is_tested(table.layout.selected.size());
  for (std::size_t i = 0; i < filter.tests_column.size(); ++i)
    is_tested[table.layout.batch_columns[i]] = filter.tests_column[i];
  for (std::size_t i = 0; i < styles.size(); ++i) {
    if (is_tested[first_number + i]) continue;
    if (is_settled(shown[i].rule)) styles[i].rule = shown[i].rule;
    if (shown[i].symbol_size != 0) set_symbol(styles[i], shown[i].symbol());
  }
  return styles;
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
