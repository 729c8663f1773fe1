// Numbers as people write them: with decimal commas, thousands marks, a currency or percent sign,
// and the accountants' ways to show a negative. On either device.
#pragma once
#include <cstdint>

#include "twinfold/io/detail/number_text.hpp"

namespace twinfold::detail {

enum class decimal_rule : std::uint8_t {
  point,
  comma,
  /// The point, for want of any evidence. A cell like 1,234 is then not guessed at.
  assumed_point,
  /// The same where the delimiter makes commas likely, so nor is one like 1.200.
  doubtful_point,
};

/// How one column of one file writes its numbers.
struct number_style {
  static constexpr std::size_t longest_symbol = 14;

  decimal_rule rule = decimal_rule::point;
  std::uint8_t symbol_size = 0;
  char symbol_bytes[longest_symbol] = {};

  TWINFOLD_HOST_DEVICE bytes symbol() const { return {symbol_bytes, symbol_size}; }
  TWINFOLD_HOST_DEVICE char point() const { return rule == decimal_rule::comma ? ',' : '.'; }
  /// Whether digits around `point` are always a plain decimal.
  TWINFOLD_HOST_DEVICE bool trusts_point() const { return rule != decimal_rule::doubtful_point; }

  bool operator==(const number_style&) const = default;
};

TWINFOLD_HOST_DEVICE inline bool take_front(bytes& text, bytes wanted) {
  if (wanted.empty() || text.substr(0, wanted.size()) != wanted) return false;
  text = text.substr(wanted.size());
  return true;
}

TWINFOLD_HOST_DEVICE inline bool take_back(bytes& text, bytes wanted) {
  if (wanted.empty() || text.size() < wanted.size() ||
      text.substr(text.size() - wanted.size()) != wanted)
    return false;
  text = text.substr(0, text.size() - wanted.size());
  return true;
}

using end_taker = bool (*)(bytes&, bytes);

/// A plain, no-break, narrow no-break or thin one.
template <end_taker Take>
TWINFOLD_HOST_DEVICE bool take_space(bytes& text) {
  return Take(text, " ") || Take(text, "\xC2\xA0") || Take(text, "\xE2\x80\xAF") ||
         Take(text, "\xE2\x80\x89");
}

/// A hyphen, a minus sign, or the en dash that word processors put for one.
template <end_taker Take>
TWINFOLD_HOST_DEVICE bool take_minus(bytes& text) {
  return Take(text, "-") || Take(text, "\xE2\x88\x92") || Take(text, "\xE2\x80\x93");
}

TWINFOLD_HOST_DEVICE inline bytes strip_spaces(bytes text) {
  while (take_space<take_front>(text) || take_front(text, "\t")) continue;
  while (take_space<take_back>(text) || take_back(text, "\t")) continue;
  return text;
}

TWINFOLD_HOST_DEVICE constexpr bool is_white_space(char byte) {
  return byte == ' ' || (byte >= '\t' && byte <= '\r');
}

/// 1 or -1 for `inf` or `infinity` in any letter case, with or without a sign, and otherwise 0.
TWINFOLD_HOST_DEVICE inline int sign_of_infinity(bytes cell) {
  cell = strip_spaces(cell);
  const int sign = !take_char(cell, '+') && take_minus<take_front>(cell) ? -1 : 1;
  return equal_but_for_case(cell, "inf") || equal_but_for_case(cell, "infinity") ? sign : 0;
}

/// `markers` each end in a line feed.
TWINFOLD_HOST_DEVICE inline bool is_among_markers(bytes cell, bytes markers) {
  if (markers.empty()) return false;
  cell = strip_spaces(cell);
  for (std::size_t begin = 0, end = 0; end < markers.size(); ++end) {
    if (markers[end] != '\n') continue;
    if (equal_but_for_case(cell, markers.substr(begin, end - begin))) return true;
    begin = end + 1;
  }
  return false;
}

/// Takes the digits before the point, and counts them. Thousands marks are taken only where they
/// are all the same and part groups of three, or as in India of two and a last one of three.
TWINFOLD_HOST_DEVICE inline std::size_t take_whole_part(bytes& text, char point) {
  const bytes first = take_digits(text);
  if (first.empty() || first.size() > 3 || first[0] == '0') return first.size();
  bytes rest = text;
  if (!take_char(rest, point == '.' ? ',' : '.') && !take_char(rest, '\'') &&
      !take_front(rest, "\xE2\x80\x99") && !take_space<take_front>(rest))
    return first.size();

  const bytes mark = text.substr(0, text.size() - rest.size());
  const std::size_t second = take_digits(rest).size();
  if (second != 3 && (second != 2 || first.size() == 3)) return first.size();
  std::size_t count = first.size() + second;
  std::size_t last = second;
  while (last == second && take_front(rest, mark)) count += last = take_digits(rest).size();
  if (last != 3) return first.size();
  text = rest;
  return count;
}

/// Reads a cell that has `symbol` once or not at all, and at most one sign.
TWINFOLD_HOST_DEVICE inline number_text scan_with_point(bytes cell, char point, bytes symbol) {
  if (marks_missing(strip_spaces(cell))) return {.status = number_status::missing};
  bool has_sign = false;
  bool negative = false;
  bool has_minus = false;
  bool has_currency = false;
  for (;;) {
    cell = strip_spaces(cell);
    if (take_front(cell, symbol) || take_back(cell, symbol)) {
      has_currency = symbol != "%";
      symbol = {};
      continue;
    }
    if (has_sign) break;
    has_sign = true;
    if (take_char(cell, '+')) continue;
    const bool is_in_brackets = cell.size() >= 2 && cell[0] == '(' && cell[cell.size() - 1] == ')';
    if (is_in_brackets) cell = cell.substr(1, cell.size() - 2);
    has_minus = !is_in_brackets && (take_minus<take_front>(cell) || take_minus<take_back>(cell));
    negative = is_in_brackets || has_minus;
    if (!negative) break;
  }
  // Excel's accounting format shows zero as `$ -`.
  if (cell.empty() && has_currency && has_minus) return {.status = number_status::valid};
  const char* start = cell.data();
  const std::size_t whole_digits = take_whole_part(cell, point);
  return finish_number(negative, start, whole_digits, point, cell);
}

TWINFOLD_HOST_DEVICE inline bool holds(bytes text, char wanted) {
  for (const char byte : text)
    if (byte == wanted) return true;
  return false;
}

/// For a cell that is a number with the point: whether the style leaves open that it is another.
TWINFOLD_HOST_DEVICE inline bool is_ambiguous(bytes cell, const number_style& style) {
  if (style.rule == decimal_rule::point || style.rule == decimal_rule::comma) return false;
  return (holds(cell, ',') || (!style.trusts_point() && holds(cell, '.'))) &&
         scan_with_point(cell, ',', style.symbol()).status == number_status::valid;
}

TWINFOLD_HOST_DEVICE inline number_text scan_styled_number(bytes cell, const number_style& style) {
  const number_text number = scan_with_point(cell, style.point(), style.symbol());
  return number.status == number_status::valid && is_ambiguous(cell, style) ? number_text{}
                                                                            : number;
}

}  // namespace twinfold::detail
