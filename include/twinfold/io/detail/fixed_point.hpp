// Reads a cell as an exact 128-bit integer and a power of ten, the scale.
//
// Scales are 20 apart, so up to 19 digits always fit at one of them after a single multiplication.
// The home scale, 10^-19, takes every integer, price and measurement of that length; only numbers
// like 1e300 or 2.5e-30 go to another. One of 20 to 38 digits keeps its own exponent as its scale.
#pragma once
#include <cstdint>

#include "twinfold/core/detail/bits.hpp"
#include "twinfold/io/detail/number_text.hpp"

namespace twinfold::detail {

inline constexpr int word_digits = 19;
inline constexpr int home_scale = -word_digits;

struct fixed_point {
  // In place of a scale, above all real ones, for a cell that has no units.
  static constexpr std::int32_t too_long = 1 << 20;  ///< A number of more than 38 digits.
  static constexpr std::int32_t missing = too_long + 1;
  static constexpr std::int32_t invalid = too_long + 2;
  static constexpr std::int32_t out_of_range = too_long + 3;

  // Two words and not an int128, which compilers move through memory.
  word low = 0;
  word high = 0;
  std::int32_t scale = home_scale;

  TWINFOLD_HOST_DEVICE static fixed_point of(bool negative, uint128 size, int scale) {
    const word sign = 0 - static_cast<word>(negative);
    const auto low = static_cast<word>(size);
    return {(low ^ sign) - sign, (static_cast<word>(size >> 64) ^ sign) + (negative & (low == 0)),
            scale};
  }

  TWINFOLD_HOST_DEVICE int128 units() const {
    return static_cast<int128>(uint128{high} << 64 | low);
  }
};

/// `exponent` is from 0 to 19.
TWINFOLD_HOST_DEVICE inline word power_of_ten(unsigned exponent) {
  // Spelled out: nvcc 13.0 leaves zeros in a static that a constexpr constructor fills.
  static constexpr word powers[] = {
      1U,
      10U,
      100U,
      1'000U,
      10'000U,
      100'000U,
      1'000'000U,
      10'000'000U,
      100'000'000U,
      1'000'000'000U,
      10'000'000'000U,
      100'000'000'000U,
      1'000'000'000'000U,
      10'000'000'000'000U,
      100'000'000'000'000U,
      1'000'000'000'000'000U,
      10'000'000'000'000'000U,
      100'000'000'000'000'000U,
      1'000'000'000'000'000'000U,
      10'000'000'000'000'000'000U,
  };
  return powers[exponent];
}

/// `digits` * 10^exponent, where `digits` is below 10^19.
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE fixed_point at_next_scale(bool negative, word digits,
                                                                      int exponent) {
  constexpr int scale_step = word_digits + 1;
  constexpr int bias = scale_step * 1000 - home_scale;  // Keeps the dividend positive.
  const unsigned shift = static_cast<unsigned>(exponent + bias) % scale_step;
  return fixed_point::of(negative, uint128{digits} * power_of_ten(shift),
                         exponent - static_cast<int>(shift));
}

/// Up to 19 of a number's digits from the one at `first`, at their place value.
TWINFOLD_HOST_DEVICE inline fixed_point piece_of(const number_text& number, std::size_t first) {
  word digits = 0;
  std::size_t end = first;
  for (; end < first + word_digits && end < number.digit_count(); ++end)
    digits = 10 * digits + static_cast<unsigned>(number.digit(end) - '0');
  return at_next_scale(number.negative, digits,
                       number.exponent + static_cast<int>(number.digit_count() - end));
}

/// Reads any cell, a byte at a time.
TWINFOLD_HOST_DEVICE __attribute__((noinline)) inline fixed_point read_any_fixed_point(bytes cell) {
  const number_text number = scan_number(cell);
  switch (number.status) {
    case number_status::missing: return {.scale = fixed_point::missing};
    case number_status::invalid: return {.scale = fixed_point::invalid};
    case number_status::out_of_range: return {.scale = fixed_point::out_of_range};
    case number_status::valid: break;
  }
  if (number.digit_count() > std::size_t{2} * word_digits) return {.scale = fixed_point::too_long};
  uint128 size = 0;
  for (std::size_t i = 0; i < number.digit_count(); ++i)
    size = 10 * size + static_cast<unsigned>(number.digit(i) - '0');
  if (number.digit_count() > word_digits)
    return fixed_point::of(number.negative, size, number.exponent);
  // The zeros that end a whole number were dropped, but with them it may be at home.
  int exponent = number.exponent;
  if (exponent + static_cast<int>(number.digit_count()) <= word_digits)
    for (; exponent > 0; --exponent) size *= 10;
  return at_next_scale(number.negative, static_cast<word>(size), exponent);
}

}  // namespace twinfold::detail
