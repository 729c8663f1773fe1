// Prints decimal digits eight at a time. Each function may overwrite a word past its result.
#pragma once
#include <charconv>
#include <cstring>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {

inline constexpr word eight_digit_limit = 100'000'000;

inline void store_digits(word digits, char* out) {
  digits |= in_every_byte('0');
  std::memcpy(out, &digits, sizeof digits);
}

/// The digits of a number below 10^8, one to a byte in the order of writing. It is halved into
/// fours, pairs and digits, each division being one multiplication for all parts.
inline word eight_digits_of(word number) {
  const word fours = number / 10'000 | number % 10'000 << 32;
  const word hundreds = (fours * 10'486 >> 20) & 0x0000007F0000007F;
  const word pairs = hundreds | (fours - 100 * hundreds) << 16;
  const word tens = (pairs * 103 >> 10) & 0x000F000F000F000F;
  return tens | (pairs - 10 * tens) << 8;
}

inline char* print_integer(word number, char* out) {
  if (number >= eight_digit_limit) return std::to_chars(out, out + 20, number).ptr;
  const word digits = eight_digits_of(number);
  const unsigned zeros = lowest_set_bit(digits | word{1} << 56) / 8;
  store_digits(digits >> 8 * zeros, out);
  return out + 8 - zeros;
}

/// The digits of `fraction` / 10^19 after the point, up to the last that is not 0. There must be
/// one.
inline char* print_fraction(word fraction, char* out) {
  constexpr word after_eight = 100'000'000'000;
  for (;; out += 8) {
    const word digits = eight_digits_of(fraction / after_eight);
    store_digits(digits, out);
    fraction = fraction % after_eight * eight_digit_limit;
    if (fraction == 0) return out + 8 - std::countl_zero(digits) / 8;
  }
}

}  // namespace twinfold::detail
