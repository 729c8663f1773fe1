// Between floats and decimals, exactly and on either device. A float counts as the shortest decimal
// that reads back as it, and a decimal becomes the nearest double.
#pragma once
#include <cmath>
#include <cstdint>

#include "columns/big_natural.hpp"
#include "columns/decimals.hpp"
#include "twinfold/core/half.hpp"

namespace twinfold::detail {

/// A finite float's absolute value: significand * 2^exponent.
struct binary_parts {
  word significand;
  int exponent;
  bool is_power_of_two;  ///< The float below it is then half as far away as the one above.

  template <class Float>
  TWINFOLD_HOST_DEVICE static binary_parts of(Float value) {
    constexpr bool is_double = sizeof(Float) == sizeof(word);
    constexpr int fraction_bits = is_double ? 52 : 23;
    constexpr int bias = (is_double ? 1023 : 127) + fraction_bits;
    const word bits = same_bits<std::conditional_t<is_double, word, std::uint32_t>>(value);
    const word fraction = bits & ((word{1} << fraction_bits) - 1);
    const auto biased = static_cast<int>(bits >> fraction_bits & (is_double ? 0x7FF : 0xFF));
    if (biased == 0) return {fraction, 1 - bias, false};
    return {fraction | word{1} << fraction_bits, biased - bias, fraction == 0 && biased > 1};
  }
};

struct rounded_down {
  word value;
  bool is_exact;
};

TWINFOLD_HOST_DEVICE __attribute__((noinline)) inline rounded_down scale_far(word value, int twos,
                                                                             int fives) {
  big_natural number(uint128{value});
  number.multiply_by_fives(fives);
  number.shift_left(twos);
  const bool is_exact = number.divide_by_fives(-fives) & number.shift_right(-twos);
  return {number[0], is_exact};
}

/// value * 2^twos * 10^tens, which must fit a word. `value` has up to 56 bits.
TWINFOLD_HOST_DEVICE inline rounded_down scale_by(word value, int twos, int tens) {
  twos += tens;
  if (tens < 0 || tens > 30 || twos > 0) return scale_far(value, twos, tens);
  const uint128 product = value * (wide_power_of_ten(tens) >> tens);
  const uint128 whole = product >> -twos;
  return {static_cast<word>(whole), whole << -twos == product};
}

/// The decimal with the fewest digits that reads back as a finite `value`, and of those the
/// nearest. As in Ryu, it scales the interval that rounds to `value`, and drops digits while that
/// still holds a number. The products are exact, so it needs no table.
template <class Float>
TWINFOLD_HOST_DEVICE fixed_point shortest_decimal(Float value) {
  const auto [significand, exponent, is_power_of_two] = binary_parts::of(value);
  if (significand == 0) return {.scale = 0};
  // A quarter of the gap between floats comes to 10 to 100 units.
  int scale = ((exponent - 2) * 315653 >> 20) - 1;
  const rounded_down low =
      scale_by(4 * significand - (is_power_of_two ? 1 : 2), exponent - 2, -scale);
  const rounded_down high = scale_by(4 * significand + 2, exponent - 2, -scale);
  auto [digits, is_exact] = scale_by(4 * significand, exponent - 2, -scale);

  const bool owns_ends = significand % 2 == 0;
  word least = low.value + (low.is_exact && owns_ends ? 0 : 1);
  word most = high.value - (high.is_exact && !owns_ends ? 1 : 0);
  word dropped = 0;
  for (; most / 10 * 10 >= least; ++scale) {
    least = (least + 9) / 10;
    most /= 10;
    is_exact = is_exact && dropped == 0;
    dropped = digits % 10;
    digits /= 10;
  }
  if (dropped > 5 || (dropped == 5 && (!is_exact || digits % 2 != 0))) ++digits;
  return fixed_point::of(value < 0, digits < least ? least : digits > most ? most : digits, scale);
}

/// The same for any float: NaN is missing.
template <class Float>
TWINFOLD_HOST_DEVICE fixed_point decimal_of(Float value) {
  if (std::isnan(value)) return missing_number();
  if (std::isinf(value)) return infinity(value < 0);
  return shortest_decimal(value);
}

/// The scales, to either side of 0, that `nearest_quotient` has room for.
inline constexpr int widest_scale = 60;

/// The double nearest to dividend * 10^scale / divisor, or to its square root; ties go to even. An
/// estimate is moved until the exact value lies between its two midpoints. Both operands may have
/// six words, and `scale` may be twice `widest_scale`.
TWINFOLD_HOST_DEVICE __attribute__((noinline)) inline double nearest_quotient(big_natural dividend,
                                                                              int scale,
                                                                              big_natural divisor,
                                                                              bool takes_root) {
  if (dividend.is_zero()) return 0;
  dividend.multiply_by_tens(scale);
  divisor.multiply_by_tens(-scale);
  const auto rounds_above = [&](word bits) {
    const binary_parts parts = binary_parts::of(same_bits<double>(bits));
    const int twos = (parts.exponent - 1) * (takes_root ? 2 : 1);
    big_natural exact = dividend;
    big_natural midpoint = divisor;
    for (int i = 0; i < (takes_root ? 2 : 1); ++i) midpoint.multiply(2 * parts.significand + 1);
    midpoint.shift_left(twos);
    exact.shift_left(-twos);
    const int side = exact.compare(midpoint);
    return side > 0 || (side == 0 && bits % 2 != 0);
  };
  const double estimate = dividend.estimate() / divisor.estimate();
  auto bits = same_bits<word>(takes_root ? std::sqrt(estimate) : estimate);
  if (rounds_above(bits))
    while (rounds_above(++bits)) continue;
  else
    while (!rounds_above(bits - 1)) --bits;
  return same_bits<double>(bits);
}

/// Apart from its caller, so that a GPU sets up the large operands only where it needs them.
TWINFOLD_HOST_DEVICE __attribute__((noinline)) inline double nearest_quotient(uint128 dividend,
                                                                              int scale,
                                                                              word divisor) {
  return nearest_quotient(big_natural(dividend), scale, big_natural(uint128{divisor}), false);
}

/// The double nearest to units * 10^scale / count, for a scale within `widest_scale`.
TWINFOLD_HOST_DEVICE inline double nearest_double(int128 units, int scale, word count = 1) {
  // Where both sides are exact as doubles, one division rounds rightly. A usual number at the home
  // scale is such once it loses the zeros after its sixth place, or after its point.
  const uint128 size = magnitude_of(units);
  const auto divide = [&](int zeros, double& quotient) {
    const auto places = static_cast<unsigned>(-scale - zeros);
    word dividend = 0;
    if (places > word_digits || !divides_exactly(size, zeros, dividend)) return false;
    const uint128 divisor = uint128{count} * power_of_ten(places);
    if ((dividend | divisor >> places) >> 53 != 0 || divisor >> 63 != 0) return false;
    quotient = static_cast<double>(static_cast<std::int64_t>(dividend));
    if (divisor != 1) quotient /= static_cast<double>(static_cast<std::int64_t>(divisor));
    return true;
  };
  double quotient = 0;
  if (!(scale == home_scale ? divide(13, quotient) || divide(19, quotient) : divide(0, quotient)))
    quotient = nearest_quotient(size, scale, count);
  return units < 0 ? -quotient : quotient;
}

}  // namespace twinfold::detail
