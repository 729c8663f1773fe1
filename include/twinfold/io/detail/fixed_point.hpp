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
  static constexpr std::int32_t too_long = 1 << 20;  ///< Over 38 digits; see `long_number_in`.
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

/// Removes up to 19 of a number's first digits, and returns them at their place value.
TWINFOLD_HOST_DEVICE inline fixed_point take_piece(number_text& number) {
  word digits = 0;
  for (int i = 0; i < word_digits && number.digit_count != 0; ++i)
    digits = 10 * digits + static_cast<unsigned>(number.take_digit() - '0');
  return at_next_scale(number.negative, digits,
                       number.exponent + static_cast<int>(number.digit_count));
}

/// The digits of a cell that was read as `too_long`, whose words say where they are.
TWINFOLD_HOST_DEVICE inline number_text long_number_in(bytes cell, const fixed_point& read) {
  return {number_status::valid, read.high >> 32 != 0, cell.data() + (read.low >> 32),
          static_cast<std::uint32_t>(read.low), static_cast<std::int32_t>(read.high)};
}

/// `number` is what was found in `cell`.
TWINFOLD_HOST_DEVICE inline fixed_point to_fixed_point(bytes cell, number_text number) {
  switch (number.status) {
    case number_status::missing: return {.scale = fixed_point::missing};
    case number_status::invalid: return {.scale = fixed_point::invalid};
    case number_status::out_of_range: return {.scale = fixed_point::out_of_range};
    case number_status::valid: break;
  }
  const std::size_t count = number.digit_count;
  if (count > std::size_t{2} * word_digits)
    return {static_cast<word>(number.next - cell.data()) << 32 | count,
            word{number.negative} << 32 | static_cast<std::uint32_t>(number.exponent),
            fixed_point::too_long};
  uint128 size = 0;
  while (number.digit_count != 0)
    size = 10 * size + static_cast<unsigned>(number.take_digit() - '0');
  if (count > word_digits) return fixed_point::of(number.negative, size, number.exponent);
  // The zeros that end a whole number were dropped, but with them it may be at home.
  int exponent = number.exponent;
  if (exponent + static_cast<int>(count) <= word_digits)
    for (; exponent > 0; --exponent) size *= 10;
  return at_next_scale(number.negative, static_cast<word>(size), exponent);
}

}  // namespace twinfold::detail
