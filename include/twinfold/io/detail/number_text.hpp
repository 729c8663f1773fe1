// What counts as a number. Faster readers take the common cases, and leave the rest to this one.
#pragma once
#include <cstddef>

#include "twinfold/core/bytes.hpp"

namespace twinfold::detail {

inline constexpr std::size_t most_digits = 1000;
inline constexpr int largest_exponent = 400;

enum class number_status { valid, missing, invalid, out_of_range };

/// A number's significant digits, where they stand in its text.
struct number_text {
  number_status status = number_status::invalid;
  bool negative = false;
  bytes whole = {};     ///< The digits before the point and after it, with no zero at either end
  bytes fraction = {};  ///< of the two together. Zero has no digits.
  int exponent = 0;     ///< The power of ten of the last digit.

  TWINFOLD_HOST_DEVICE std::size_t digit_count() const { return whole.size() + fraction.size(); }
  TWINFOLD_HOST_DEVICE char digit(std::size_t index) const {
    return index < whole.size() ? whole[index] : fraction[index - whole.size()];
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
  while (count < text.size() && text[count] >= '0' && text[count] <= '9') ++count;
  const bytes digits = text.substr(0, count);
  text = text.substr(count);
  return digits;
}

TWINFOLD_HOST_DEVICE inline bool marks_missing(bytes text) {
  if (text.size() > 4) return false;
  char lowered[4] = {};
  for (std::size_t i = 0; i < text.size(); ++i)
    lowered[i] = text[i] >= 'A' && text[i] <= 'Z' ? static_cast<char>(text[i] | 0x20) : text[i];
  const bytes mark(lowered, text.size());
  return mark.empty() || mark == "na" || mark == "n/a" || mark == "nan" || mark == "null" ||
         mark == "\\n";
}

/// Reads `[+-] digits [. digits] [e [+-] digits]`, with spaces around it allowed.
TWINFOLD_HOST_DEVICE inline number_text scan_number(bytes text) {
  text = strip_back(strip_front(text, ' '), ' ');
  bytes rest = text;
  const bool negative = take_sign(rest);
  bytes whole = take_digits(rest);
  bytes fraction = take_char(rest, '.') ? take_digits(rest) : bytes();
  if (whole.empty() && fraction.empty())
    return {.status = marks_missing(text) ? number_status::missing : number_status::invalid};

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
  if (whole.size() + fraction.size() > most_digits || exponent > largest_exponent ||
      exponent < -largest_exponent)
    return {.status = number_status::out_of_range};

  whole = strip_front(whole, '0');
  fraction = strip_back(fraction, '0');
  exponent -= static_cast<int>(fraction.size());
  if (whole.empty()) {
    fraction = strip_front(fraction, '0');
    if (fraction.empty()) return {.status = number_status::valid};
  } else if (fraction.empty()) {
    const std::size_t with_zeros = whole.size();
    whole = strip_back(whole, '0');
    exponent += static_cast<int>(with_zeros - whole.size());
  }
  return {number_status::valid, negative, whole, fraction, exponent};
}

}  // namespace twinfold::detail
