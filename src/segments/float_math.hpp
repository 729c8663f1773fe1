// Floating-point steps that give the same bits on both devices. The exp and log of the C and CUDA
// libraries do not, so these use only +, -, * and /, which IEEE 754 fixes, and are never fused.
#pragma once
#include <limits>

#include "twinfold/core/detail/bits.hpp"
#include "twinfold/segments/detail/calls.hpp"

namespace twinfold::detail::segmented {

template <class Float>
inline constexpr Float quiet_nan = std::numeric_limits<Float>::quiet_NaN();

template <class Float>
TWINFOLD_HOST_DEVICE bool is_nan(Float value) {
  return value != value;  // NOLINT(misc-redundant-expression): the test that both devices have.
}

/// The devices make NaNs of different bits.
template <class Float>
TWINFOLD_HOST_DEVICE Float with_one_nan(Float value) {
  return is_nan(value) ? quiet_nan<Float> : value;
}

/// Between floats as they are stored, and as they are worked on.
template <class Stored>
struct float_format {
  using wide = Stored;

  TWINFOLD_HOST_DEVICE wide widen(Stored value) const { return value; }
  TWINFOLD_HOST_DEVICE Stored narrow(wide value) const { return with_one_nan(value); }
};

/// Both 16-bit formats, so that they share their kernels.
template <>
struct float_format<std::uint16_t> {
  using wide = float;

  TWINFOLD_HOST_DEVICE float widen(std::uint16_t bits) const {
    return is_bfloat ? static_cast<float>(same_bits<bfloat16>(bits))
                     : static_cast<float>(same_bits<float16>(bits));
  }
  TWINFOLD_HOST_DEVICE std::uint16_t narrow(float value) const {
    return is_bfloat ? bfloat16(value).bits : float16(with_one_nan(value)).bits;
  }

  bool is_bfloat;
};

void with_float_format(number_type type, auto&& use) {
  if (type == number_type::float32) return use(float_format<float>{});
  if (type == number_type::float64) return use(float_format<double>{});
  use(float_format<std::uint16_t>{type == number_type::bfloat16});
}

/// Some items' max, and their sum of exp(item - max). That is 0 for no items, and NaN if any is.
template <class Float>
struct alignas(2 * sizeof(Float)) exp_sum {
  Float max;
  Float sum;
};

/// 1 / First! + r / (First + 1)! + ... up to the term of Last, by Horner's rule.
template <int First, int Last, word Factorial = 1, class Float>
TWINFOLD_HOST_DEVICE Float exp_series(Float r) {
  constexpr auto coefficient = static_cast<Float>(1.0 / Factorial);
  if constexpr (First == Last)
    return coefficient;
  else
    return coefficient + r * exp_series<First + 1, Last, Factorial*(First + 1)>(r);
}

/// Within 2 units in the last place. What is under about the least normal number becomes 0.
/// Cody and Waite's reduction makes x into n log 2 + r, and Taylor's series gives exp(r).
template <class Float>
TWINFOLD_HOST_DEVICE Float exp_of_nonpositive(Float x) {
  constexpr bool is_double = sizeof(Float) == 8;
  using bits = std::conditional_t<is_double, std::uint64_t, std::uint32_t>;
  constexpr unsigned fraction_bits = is_double ? 52 : 23;
  constexpr bits exponent_bias = is_double ? 1023 : 127;
  constexpr Float least = is_double ? -708 : -87;
  // Adding this rounds to a whole number, and leaves that as a biased exponent in the lowest bits.
  constexpr auto rounder = static_cast<Float>((bits{3} << (fraction_bits - 1)) + exponent_bias);
  // The high part of log 2 is short enough that its product with n is exact.
  constexpr auto log_2_high = static_cast<Float>(is_double ? 0x1.62e42feep-1 : 0x1.62e4p-1);
  constexpr auto log_2_low =
      static_cast<Float>(is_double ? 0x1.a39ef35793c76p-33 : 0x1.7f7d1cf79abcap-20);

  const Float rounded = x * static_cast<Float>(0x1.71547652b82fep0) + rounder;
  const Float n = rounded - rounder;
  const Float r = (x - n * log_2_high) - n * log_2_low;
  constexpr int degree = is_double ? 13 : 7;
  const Float power = exp_series<0, degree>(r);
  const Float result = power * same_bits<Float>(same_bits<bits>(rounded) << fraction_bits);
  // A mask, since GCC makes no vectors of a loop that selects a product.
  return same_bits<Float>(same_bits<bits>(result) & (x < least ? bits{0} : ~bits{0}));
}

/// For x from 1 on, or a NaN. With x = m 2^n and m near 1, log m is 2 atanh((m - 1) / (m + 1)).
TWINFOLD_HOST_DEVICE inline double log_from_one(double x) {
  if (is_nan(x)) return x;
  constexpr word root_of_half = 0x3FE6'A09E'667F'3BCD;
  const word n = (same_bits<word>(x) - root_of_half) >> 52;
  const auto m = same_bits<double>(same_bits<word>(x) - (n << 52));
  const double s = (m - 1) / (m + 1);
  double series = 0;
  for (int power = 21; power > 0; power -= 2) series = series * (s * s) + 2.0 / power;
  return static_cast<double>(n) * 0x1.62e42fefa39efp-1 + s * series;
}

}  // namespace twinfold::detail::segmented
