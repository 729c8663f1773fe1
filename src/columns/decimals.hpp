// Exact decimals as an integer and a power of ten, on either device. See also fixed_point.hpp.
#pragma once
#include <cstdint>

#include "twinfold/io/detail/fixed_point.hpp"

namespace twinfold::detail {

/// 1, at the home scale.
inline constexpr word home_unit = 10'000'000'000'000'000'000U;
/// The digits that any `fixed_point` can hold.
inline constexpr int wide_digits = 2 * word_digits;

/// One more mark in place of a `fixed_point`'s scale. The units are then 1 or -1.
inline constexpr std::int32_t infinite_scale = fixed_point::too_long - 1;

TWINFOLD_HOST_DEVICE inline fixed_point fixed_point_at(int128 units, int scale) {
  return {static_cast<word>(units), static_cast<word>(units >> 64), scale};
}
TWINFOLD_HOST_DEVICE inline fixed_point infinity(bool negative) {
  return fixed_point_at(negative ? -1 : 1, infinite_scale);
}
TWINFOLD_HOST_DEVICE inline fixed_point missing_number() { return {.scale = fixed_point::missing}; }

TWINFOLD_HOST_DEVICE inline uint128 magnitude_of(int128 units) {
  return units < 0 ? 0 - static_cast<uint128>(units) : static_cast<uint128>(units);
}
TWINFOLD_HOST_DEVICE inline word magnitude_of(std::int64_t units) {
  return units < 0 ? 0 - static_cast<word>(units) : static_cast<word>(units);
}

/// `exponent` is from 0 to 38.
TWINFOLD_HOST_DEVICE inline uint128 wide_power_of_ten(unsigned exponent) {
  return uint128{power_of_ten(exponent / 2)} * power_of_ten(exponent - exponent / 2);
}

/// `size` is from 1 to 10^38.
TWINFOLD_HOST_DEVICE inline unsigned count_digits(uint128 size) {
  const auto high = static_cast<word>(size >> 64);
  const unsigned bits = 1 + highest_set_bit(high != 0 ? high : static_cast<word>(size));
  const unsigned least = (bits + (high != 0 ? 64 : 0)) * 1233 >> 12;  // Times log10(2).
  return least + (size >= wide_power_of_ten(least) ? 1 : 0);
}

/// `size` / 10^exponent, where that is whole and fits a word. `exponent` is from 0 to 19.
TWINFOLD_HOST_DEVICE inline word exact_quotient(uint128 size, unsigned exponent) {
  // Each times its power of five is 1, modulo 2^64.
  static constexpr word inverses[] = {
      0x0000000000000001, 0xCCCCCCCCCCCCCCCD, 0x8F5C28F5C28F5C29, 0x1CAC083126E978D5,
      0xD288CE703AFB7E91, 0x5D4E8FB00BCBE61D, 0x790FB65668C26139, 0xE5032477AE8D46A5,
      0xC767074B22E90E21, 0x8E47CE423A2E9C6D, 0x4FA7F60D3ED61F49, 0x0FEE64690C913975,
      0x3662E0E1CF503EB1, 0xA47A2CF9F6433FBD, 0x54186F653140A659, 0x7738164770402145,
      0xE4A4D1417CD9A041, 0xC75429D9E5C5200D, 0xC1773B91FAC10669, 0x26B172506559CE15};
  return static_cast<word>(size >> exponent) * inverses[exponent];
}

/// Whether `size` is 10^exponent times a word, which is then `quotient`.
TWINFOLD_HOST_DEVICE inline bool divides_exactly(uint128 size, unsigned exponent, word& quotient) {
  quotient = exact_quotient(size, exponent);
  return uint128{quotient} * power_of_ten(exponent) == size;
}

/// The same finite number with no zero at the end of its units. Zero gets the scale 0.
TWINFOLD_HOST_DEVICE inline fixed_point without_trailing_zeros(const fixed_point& number) {
  uint128 size = magnitude_of(number.units());
  if (size == 0) return {.scale = 0};
  int scale = number.scale;
  // The inverse of 5 modulo 2^128 takes the multiples of 5 to their fifths, and others above those.
  constexpr uint128 inverse = uint128{0xCCCCCCCCCCCCCCCC} << 64 | 0xCCCCCCCCCCCCCCCD;
  for (; size % 2 == 0 && size * inverse <= ~uint128{0} / 5; ++scale) size = size * inverse / 2;
  return fixed_point::of(number.units() < 0, size, scale);
}

/// A finite number in units of 10^scale. False where that is not whole, or has over 38 digits.
TWINFOLD_HOST_DEVICE inline bool to_units(fixed_point number, int scale, int128& units) {
  if (number.scale < scale) {
    const auto zeros = static_cast<unsigned>(scale - number.scale);
    if (word size = 0;
        zeros <= word_digits && divides_exactly(magnitude_of(number.units()), zeros, size)) {
      units = number.units() < 0 ? -int128{size} : int128{size};
      return true;
    }
    number = without_trailing_zeros(number);
  }
  units = number.units();
  if (units == 0) return true;
  const auto zeros = static_cast<unsigned>(number.scale - scale);
  if (zeros >= wide_digits || magnitude_of(units) >= wide_power_of_ten(wide_digits - zeros))
    return false;
  units *= static_cast<int128>(wide_power_of_ten(zeros));
  return true;
}

/// At the home scale where it fits there, so that most numbers can be added without scaling.
TWINFOLD_HOST_DEVICE inline fixed_point at_home_if_possible(const fixed_point& number) {
  int128 units = 0;
  if (number.scale == home_scale || number.scale >= infinite_scale ||
      !to_units(number, home_scale, units))
    return number;
  return fixed_point_at(units, home_scale);
}

}  // namespace twinfold::detail
