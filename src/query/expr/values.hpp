// What an expression gives for one row, on either device, and the exact arithmetic on it.
//
// Every value is a `fixed_point`. A flag is 0 or 1, a date is days from 1970, a time is seconds,
// and a text has its address and size there. A cell that cannot be read is a value too, a *fault*,
// which stops a run only if it reaches a result. What needs over 38 digits is `unfinished` here,
// and the host then does it with decimals of any length.
#pragma once
#include "columns/elementary.hpp"
#include "columns/result_cell.hpp"

namespace twinfold::expr {

using namespace detail;

using value = fixed_point;

inline constexpr std::int32_t text_scale = result_scale::unfinished + 1;

TWINFOLD_HOST_DEVICE inline value integer(std::int64_t units) { return fixed_point_at(units, 0); }
TWINFOLD_HOST_DEVICE inline value flag(bool is_set) { return integer(is_set ? 1 : 0); }
TWINFOLD_HOST_DEVICE inline value text_value(bytes text) {
  return {reinterpret_cast<word>(text.data()), text.size(), text_scale};
}
TWINFOLD_HOST_DEVICE inline value unreadable() { return {.scale = fixed_point::invalid}; }
TWINFOLD_HOST_DEVICE inline value out_of_range() { return {.scale = fixed_point::out_of_range}; }
TWINFOLD_HOST_DEVICE inline value unfinished() { return {.scale = result_scale::unfinished}; }

TWINFOLD_HOST_DEVICE inline bytes text_in(const value& text) {
  return {reinterpret_cast<const char*>(text.low), text.high};  // NOLINT(*-no-int-to-ptr)
}
TWINFOLD_HOST_DEVICE inline bool is_missing(const value& any) {
  return any.scale == fixed_point::missing;
}
TWINFOLD_HOST_DEVICE inline bool is_fault(const value& any) {
  return any.scale == fixed_point::invalid || any.scale == fixed_point::out_of_range ||
         any.scale == result_scale::unfinished;
}
/// A finite number of up to 38 digits.
TWINFOLD_HOST_DEVICE inline bool has_units(const value& any) { return any.scale < infinite_scale; }
TWINFOLD_HOST_DEVICE inline bool is_false(const value& any) {
  return has_units(any) && any.low == 0;
}
TWINFOLD_HOST_DEVICE inline bool is_true(const value& any) {
  return has_units(any) && any.low != 0;
}

/// NaN is missing.
TWINFOLD_HOST_DEVICE inline value rounded_value(double number) {
  return std::isfinite(number) ? double_cell(number) : decimal_of(number);
}
/// A double as the decimal that it counts as.
TWINFOLD_HOST_DEVICE __attribute__((noinline)) inline value as_decimal(value number) {
  return number.scale == result_scale::binary ? shortest_decimal(same_bits<double>(number.low))
                                              : number;
}

TWINFOLD_HOST_DEVICE inline int sign_of(const value& number) {
  if (number.scale == fixed_point::too_long) return number.high >> 32 != 0 ? -1 : 1;
  return number.units() < 0 ? -1 : number.units() > 0 ? 1 : 0;
}

TWINFOLD_HOST_DEVICE inline unsigned bits_in(uint128 size) {
  const auto high = static_cast<word>(size >> 64);
  return high != 0 ? 65 + highest_set_bit(high) : 1 + highest_set_bit(static_cast<word>(size) | 1);
}

/// Two numbers in the units of one scale, with room to add them.
struct aligned_pair {
  int128 left = 0;
  int128 right = 0;
  int scale = 0;
  bool fits = false;

  TWINFOLD_HOST_DEVICE __attribute__((noinline)) aligned_pair(value a, value b) {
    for (int round = 0; round < 2 && !fits && has_units(a) && has_units(b); ++round) {
      if (round == 1) {
        a = without_trailing_zeros(a);
        b = without_trailing_zeros(b);
      }
      scale = a.scale < b.scale ? a.scale : b.scale;
      fits = to_units(a, scale, left) && to_units(b, scale, right) &&
             bits_in(magnitude_of(left) | magnitude_of(right)) <= 125;
    }
  }
};

/// Below, at or above 0, as a value.
TWINFOLD_HOST_DEVICE inline value compare_numbers(const value& a, const value& b) {
  const auto rank = [](const value& each) {
    return sign_of(each) * (each.scale == infinite_scale ? 2 : 1);
  };
  if (rank(a) != rank(b) || a.scale == infinite_scale) return integer(rank(a) - rank(b));
  const aligned_pair both(a, b);
  return both.fits ? integer(both.left < both.right   ? -1
                             : both.left > both.right ? 1
                                                      : 0)
                   : unfinished();
}

TWINFOLD_HOST_DEVICE inline value add_numbers(const value& a, const value& b, bool subtracts) {
  const aligned_pair both(a, b);
  if (!both.fits) return unfinished();
  return fixed_point_at(subtracts ? both.left - both.right : both.left + both.right, both.scale);
}

TWINFOLD_HOST_DEVICE inline value multiply_numbers(value a, value b) {
  constexpr int farthest_scale = 1000;
  const auto fits = [&] {
    return bits_in(magnitude_of(a.units())) + bits_in(magnitude_of(b.units())) <= 126;
  };
  if (!has_units(a) || !has_units(b)) return unfinished();
  if (!fits()) {
    a = without_trailing_zeros(a);
    b = without_trailing_zeros(b);
  }
  const int scale = a.scale + b.scale;
  if (!fits() || scale < -farthest_scale || scale > farthest_scale) return unfinished();
  return fixed_point_at(a.units() * b.units(), scale);
}

/// What is wanted of a division that drops its fraction.
enum class division_part { quotient, remainder, multiple_below };

TWINFOLD_HOST_DEVICE inline value divide_whole(const value& a, const value& b, division_part part) {
  const aligned_pair both(a, b);
  if (!both.fits) return unfinished();
  const int128 quotient = both.left / both.right;
  const int128 rest = both.left - quotient * both.right;
  if (part == division_part::quotient) return fixed_point_at(quotient, 0);
  if (part == division_part::remainder) return fixed_point_at(rest, both.scale);
  return fixed_point_at(both.left - rest - (rest < 0 ? both.right : 0), both.scale);
}

/// Ties go away from zero.
TWINFOLD_HOST_DEVICE inline value round_number(const value& number, std::int64_t places) {
  if (number.scale == infinite_scale || (has_units(number) && number.scale >= -places))
    return number;
  if (!has_units(number) || places < -widest_scale) return unfinished();
  if (-places - number.scale > wide_digits) return integer(0);
  const uint128 unit = wide_power_of_ten(static_cast<unsigned>(-places - number.scale));
  return fixed_point::of(number.units() < 0, (magnitude_of(number.units()) + unit / 2) / unit,
                         static_cast<int>(-places));
}

/// The nearest double to a / b, or to its root. `b` is not 0. Double-double arithmetic settles
/// all but near ties.
TWINFOLD_HOST_DEVICE __attribute__((noinline)) inline value rounded_quotient(value a, value b,
                                                                             bool takes_root) {
  const int scale = a.scale - b.scale;
  const auto zeros = static_cast<unsigned>(scale < 0 ? -scale : scale);
  if (!has_units(a) || !has_units(b) || zeros > 2 * widest_scale) return unfinished();
  const uint128 dividend = magnitude_of(a.units());
  const uint128 divisor = magnitude_of(b.units());
  if (dividend == 0) return integer(0);
  const double sign = sign_of(a) * sign_of(b);
  if (zeros <= wide_digits) {
    const double_double power = double_double::of(wide_power_of_ten(zeros));
    double_double estimate = double_double::of(dividend) / double_double::of(divisor);
    if (scale != 0) estimate = scale > 0 ? estimate * power : estimate / power;
    if (takes_root) estimate = estimate.root();
    if (estimate.is_surely_rounded()) return double_cell(sign * estimate.high);
  }
  return double_cell(
      sign * nearest_quotient(big_natural(dividend), scale, big_natural(divisor), takes_root));
}

/// covariance / sqrt(a * b), for `a` and `b` above 0.
TWINFOLD_HOST_DEVICE inline value correlation_of(const value& covariance, const value& a,
                                                 const value& b) {
  const int scale = 2 * covariance.scale - a.scale - b.scale;
  const auto zeros = static_cast<unsigned>(scale < 0 ? -scale : scale);
  if (!has_units(covariance) || !has_units(a) || !has_units(b) || zeros > wide_digits)
    return unfinished();
  if (sign_of(covariance) == 0) return integer(0);
  const auto wide = [](const value& each) { return double_double::of(magnitude_of(each.units())); };
  const double_double power = double_double::of(wide_power_of_ten(zeros));
  const double_double square = wide(covariance) * wide(covariance) / (wide(a) * wide(b));
  const double_double estimate = (scale > 0 ? square * power : square / power).root();
  return estimate.is_surely_rounded() ? double_cell(sign_of(covariance) * estimate.high)
                                      : unfinished();
}

/// Returns false where only the host can tell.
TWINFOLD_HOST_DEVICE inline bool to_nearest_double(const value& number, double& nearest) {
  if (number.scale == infinite_scale) {
    nearest = sign_of(number) * HUGE_VAL;
    return true;
  }
  const value found = rounded_quotient(number, integer(1), false);
  nearest = same_bits<double>(found.low);
  return !is_fault(found);
}

/// For an argument that counts something. False where it is not whole, or is far from 0.
TWINFOLD_HOST_DEVICE inline bool to_count(const value& number, std::int64_t& count) {
  int128 units = number.units();
  if (!has_units(number) || (number.scale != 0 && !to_units(number, 0, units))) return false;
  count = static_cast<std::int64_t>(units);
  return magnitude_of(units) >> 62 == 0;
}

}  // namespace twinfold::expr
