// What counts as a number. Faster readers take the common cases, and leave the rest to this one.
#pragma once
#include <cstddef>

#include "twinfold/core/bytes.hpp"

namespace twinfold::detail {

inline constexpr std::size_t most_digits = 1000;
inline constexpr int largest_exponent = 400;

enum class number_status { valid, missing, invalid, out_of_range };

TWINFOLD_HOST_DEVICE constexpr bool is_digit(char byte) { return byte >= '0' && byte <= '9'; }

/// A number's significant digits, which have no zero at either end. Zero has none.
struct number_text {
  number_status status = number_status::invalid;
  bool negative = false;
  const char* next = nullptr;  ///< The first digit, in the text. Marks may stand between digits.
  std::size_t digit_count = 0;
  int exponent = 0;  ///< The power of ten of the last digit.

  /// Removes the first digit, and returns its character.
  TWINFOLD_HOST_DEVICE char take_digit() {
    while (!is_digit(*next)) ++next;
    --digit_count;
    return *next++;
  }
};

TWINFOLD_HOST_DEVICE inline bytes strip_front(bytes text, char unwanted) {
  while (!text.empty() && text[0] == unwanted) text = text.substr(1);
  return text;
}

TWINFOLD_HOST_DEVICE inline bytes strip_back(bytes text, char unwanted) {
  while (!text.empty() && text[text.size() - 1] == unwanted) text = text.substr(0, text.size() - 1);
  return text;
}

/// Removes `wanted` from the front of `text` if it is there.
TWINFOLD_HOST_DEVICE inline bool take_char(bytes& text, char wanted) {
  if (text.empty() || text[0] != wanted) return false;
  text = text.substr(1);
  return true;
}

/// Removes a sign if there is one, and returns whether it was a minus.
TWINFOLD_HOST_DEVICE inline bool take_sign(bytes& text) {
  return !take_char(text, '+') && take_char(text, '-');
}

TWINFOLD_HOST_DEVICE inline bytes take_digits(bytes& text) {
  std::size_t count = 0;
  while (count < text.size() && is_digit(text[count])) ++count;
  const bytes digits = text.substr(0, count);
  text = text.substr(count);
  return digits;
}

TWINFOLD_HOST_DEVICE inline bool equal_but_for_case(bytes a, bytes b) {
  const auto lowered = [](char byte) { return byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte; };
  if (a.size() != b.size()) return false;
  for (std::size_t i = 0; i < a.size(); ++i)
    if (lowered(a[i]) != lowered(b[i])) return false;
  return true;
}

TWINFOLD_HOST_DEVICE inline bool marks_missing(bytes text) {
  return text.empty() || equal_but_for_case(text, "na") || equal_but_for_case(text, "n/a") ||
         equal_but_for_case(text, "nan") || equal_but_for_case(text, "null") ||
         equal_but_for_case(text, "\\n");
}

/// Reads `[point digits] [e [+-] digits]`, which must be all of `rest`. The number began at
/// `start`, and has had `whole_digits` digits since.
TWINFOLD_HOST_DEVICE inline number_text finish_number(bool negative, const char* start,
                                                      std::size_t whole_digits, char point,
                                                      bytes rest) {
  const std::size_t places = take_char(rest, point) ? take_digits(rest).size() : 0;
  std::size_t count = whole_digits + places;
  if (count == 0) return {};
  const char* end = rest.data();

  int exponent = 0;
  if (take_char(rest, 'e') || take_char(rest, 'E')) {
    const bool exponent_is_negative = take_sign(rest);
    const bytes digits = take_digits(rest);
    if (digits.empty()) return {};
    for (const char digit : digits)
      if (exponent <= largest_exponent) exponent = 10 * exponent + (digit - '0');
    if (exponent_is_negative) exponent = -exponent;
  }
  if (!rest.empty()) return {};
  if (count > most_digits || exponent > largest_exponent || exponent < -largest_exponent)
    return {.status = number_status::out_of_range};

  exponent -= static_cast<int>(places);
  for (; count != 0 && (*start == '0' || !is_digit(*start)); ++start)
    count -= *start == '0' ? 1 : 0;
  if (count == 0) return {.status = number_status::valid};
  while (*--end == '0' || !is_digit(*end)) {
    count -= *end == '0' ? 1 : 0;
    exponent += *end == '0' ? 1 : 0;
  }
  return {number_status::valid, negative, start, count, exponent};
}

/// Reads `[+-] digits [. digits] [e [+-] digits]`, with spaces around it allowed.
TWINFOLD_HOST_DEVICE inline number_text scan_number(bytes text) {
  text = strip_back(strip_front(text, ' '), ' ');
  if (marks_missing(text)) return {.status = number_status::missing};
  const bool negative = take_sign(text);
  const bytes whole = take_digits(text);
  return finish_number(negative, whole.data(), whole.size(), '.', text);
}

}  // namespace twinfold::detail
