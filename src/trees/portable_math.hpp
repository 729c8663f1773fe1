// exp and log from the four basic operations alone, which round alike on every device; the two
// devices' own libraries do not. Both are good to about 1e-15, and are used at float's precision.
#pragma once
#include <cstdint>
#include <cstring>

#include "twinfold/core/host_device.hpp"

namespace twinfold::trees {

template <class To, class From>
TWINFOLD_HOST_DEVICE To same_bits(From value) {
  static_assert(sizeof(To) == sizeof(From));
  To result;
  memcpy(&result, &value, sizeof result);
  return result;
}

TWINFOLD_HOST_DEVICE inline bool is_missing(float value) { return __builtin_isnan(value); }

template <class T>
TWINFOLD_HOST_DEVICE T larger(T a, T b) {
  return a < b ? b : a;
}

template <class T>
TWINFOLD_HOST_DEVICE T smaller(T a, T b) {
  return b < a ? b : a;
}

/// Arguments beyond 700 either way count as 700.
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE double portable_exp(double x) {
  constexpr double rounder = 0x1.8p52;  // Adding it leaves a whole number in the lowest bits.
  x = smaller(larger(x, -700.0), 700.0);
  const double shifted = x * 0x1.71547652b82fep0 + rounder;
  const double twos = shifted - rounder;
  const double r = (x - twos * 0x1.62e42feep-1) - twos * 0x1.a39ef35793c76p-33;
  // Taylor's series, grouped so that few steps wait for each other.
  const double r2 = r * r;
  const double r4 = r2 * r2;
  const double low = (1 + r) + r2 * (1.0 / 2 + r * (1.0 / 6));
  const double middle = (1.0 / 24 + r * (1.0 / 120)) + r2 * (1.0 / 720 + r * (1.0 / 5040));
  const double high = (1.0 / 40320 + r * (1.0 / 362880)) +
                      r2 * (1.0 / 3628800 + r * (1.0 / 39916800) + r2 * (1.0 / 479001600));
  const auto power = same_bits<double>((same_bits<std::uint64_t>(shifted) + 1023) << 52);
  return (low + r4 * (middle + r4 * high)) * power;
}

/// `x` is positive and normal.
TWINFOLD_HOST_DEVICE inline double portable_log(double x) {
  constexpr std::int64_t root_of_half = 0x3FE6A09E667F3BCD;
  const auto bits = same_bits<std::int64_t>(x);
  const std::int64_t twos = (bits - root_of_half) >> 52;
  const auto near_one = same_bits<double>(bits - twos * (std::int64_t{1} << 52));
  const double s = (near_one - 1) / (near_one + 1);
  const double z = s * s;
  const double tail = 1.0 / 11 + z * (1.0 / 13 + z * (1.0 / 15 + z * (1.0 / 17 + z * (1.0 / 19))));
  const double series =
      1 + z * (1.0 / 3 + z * (1.0 / 5 + z * (1.0 / 7 + z * (1.0 / 9 + z * tail))));
  return static_cast<double>(twos) * 0x1.62e42fefa39efp-1 + 2 * s * series;
}

}  // namespace twinfold::trees
