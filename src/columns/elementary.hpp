// exp, ln and pow of doubles, within an ulp, and with the same bits on both devices, which their
// own libraries do not give. They work in double-double arithmetic, as Dekker described it.
#pragma once
#include <cmath>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {

/// The sum of two doubles, of which the first is that sum rounded. Each operation is good to
/// 2^-100.
struct double_double {
  double high;
  double low = 0;

  TWINFOLD_HOST_DEVICE static double_double sum(double a, double b) {
    const double rounded = a + b;
    const double from_b = rounded - a;
    return {rounded, (a - (rounded - from_b)) + (b - from_b)};
  }
  TWINFOLD_HOST_DEVICE static double_double product(double a, double b) {
    return {a * b, std::fma(a, b, -(a * b))};
  }
  /// `value` is below 2^127.
  TWINFOLD_HOST_DEVICE static double_double of(uint128 value) {
    const auto part = [=](int first_bit) {
      return static_cast<double>(static_cast<std::int64_t>(value >> first_bit) & 0x7FFFFFFFFFF);
    };
    return sum(part(86) * 0x1p86, part(43) * 0x1p43) + double_double{part(0)};
  }

  TWINFOLD_HOST_DEVICE double_double operator-() const { return {-high, -low}; }
  TWINFOLD_HOST_DEVICE double_double operator+(double_double other) const {
    const double_double highs = sum(high, other.high);
    return sum(highs.high, highs.low + (low + other.low));
  }
  TWINFOLD_HOST_DEVICE double_double operator*(double_double other) const {
    const double_double highs = product(high, other.high);
    return sum(highs.high, highs.low + (high * other.low + low * other.high));
  }
  TWINFOLD_HOST_DEVICE double_double operator/(double_double other) const {
    const double first = high / other.high;
    return sum(first, (*this + -(other * double_double{first})).high / other.high);
  }
  /// Of a positive one.
  TWINFOLD_HOST_DEVICE double_double root() const {
    const double first = std::sqrt(high);
    return sum(first, (*this + -product(first, first)).high / (2 * first));
  }

  /// Ziv's test: whether `high` is the nearest double to all values within the error of a few
  /// operations.
  TWINFOLD_HOST_DEVICE bool is_surely_rounded() const { return high + low * (1 + 0x1p-36) == high; }
};

TWINFOLD_HOST_DEVICE inline double_double ln_of_two() {
  return {0x1.62e42fefa39efp-1, 0x1.abc9e3b39803fp-56};
}

/// For a positive, finite `x`. It is twice the series of atanh((m - 1) / (m + 1)), for m near 1.
TWINFOLD_HOST_DEVICE inline double_double wide_ln(double x) {
  int twos = 0;
  double near_one = std::frexp(x, &twos);
  if (near_one < 0x1.6a09e667f3bcdp-1) {
    near_one *= 2;
    --twos;
  }
  const double_double s = double_double{near_one - 1} / double_double::sum(near_one, 1);
  const double_double square = s * s;
  double tail = 0;
  for (int odd = 29; odd >= 7; odd -= 2) tail = (tail + 1.0 / odd) * square.high;
  const double_double fifth{0x1.999999999999ap-3, -0x1.999999999999ap-57};
  const double_double third{0x1.5555555555555p-2, 0x1.5555555555555p-56};
  const double_double half = s + s * square * (third + square * (fifth + double_double{tail}));
  return ln_of_two() * double_double{static_cast<double>(twos)} +
         double_double{2 * half.high, 2 * half.low};
}

/// Taylor's series, on what is left after the nearest multiple of ln 2.
TWINFOLD_HOST_DEVICE inline double exp_of(double_double x) {
  if (std::abs(x.high) > 750) return x.high > 0 ? HUGE_VAL : 0;
  const double twos = std::floor(x.high * 0x1.71547652b82fep0 + 0.5);
  const double_double rest = x + ln_of_two() * double_double{-twos};
  double tail = 0;
  for (int term = 17; term >= 4; --term) tail = (tail + 1) * rest.high * (1.0 / term);
  const double_double sixth{0x1.5555555555555p-3, 0x1.5555555555555p-57};
  const double_double series =
      double_double{1} +
      (rest + rest * rest * (double_double{0.5} + rest * (sixth + double_double{tail / 6})));
  return std::ldexp(series.high, static_cast<int>(twos));
}

/// NaN where it is not defined, as is the next.
TWINFOLD_HOST_DEVICE inline double ln_of(double x) {
  return x <= 0 ? NAN : std::isinf(x) ? x : wide_ln(x).high;
}

TWINFOLD_HOST_DEVICE inline double power_of(double base, double exponent) {
  if (exponent == 0 || base == 1) return 1;
  if (exponent == 2) return base * base;
  if ((base < 0 && exponent != std::floor(exponent)) || (base == 0 && exponent < 0)) return NAN;
  const double size = std::abs(base);
  const double sign = base < 0 && exponent / 2 != std::floor(exponent / 2) ? -1 : 1;
  if (size == 1) return sign;
  if (size == 0 || std::isinf(size) || std::abs(exponent) > 0x1p100)
    return (size > 1) == (exponent > 0) ? sign * HUGE_VAL : 0;
  return sign * exp_of(wide_ln(size) * double_double{exponent});
}

}  // namespace twinfold::detail
