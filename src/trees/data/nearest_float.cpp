#include "trees/data/nearest_float.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <limits>

#include "trees/portable_math.hpp"

namespace twinfold::trees {
namespace {

using namespace detail;

/// The text has no point, so the locale does not matter.
float through_text(bytes cell, const fixed_point& number) {
  if (number.scale == fixed_point::out_of_range) return std::numeric_limits<float>::infinity();
  std::string text = fmt::format("{}e{}", number.units(), number.scale);
  if (number.scale == fixed_point::too_long) {
    number_text digits = long_number_in(cell, number);
    text.assign(digits.negative ? 1 : 0, '-');
    while (digits.digit_count != 0) text += digits.take_digit();
    text += fmt::format("e{}", digits.exponent);
  }
  return static_cast<float>(std::strtod(text.c_str(), nullptr));
}

}  // namespace

float nearest_float(bytes cell, const fixed_point& number) {
  if (number.scale != home_scale) return through_text(cell, number);
  const int128 units = number.units();
  const auto size = static_cast<uint128>(units < 0 ? -units : units);
  // Its halves are made signed, which converts with no branch.
  const double rough =
      (static_cast<double>(static_cast<std::int64_t>(size >> 64)) * 0x1p64 +
       static_cast<double>(static_cast<std::int64_t>(static_cast<word>(size) >> 1)) * 2 +
       static_cast<double>(static_cast<int>(size & 1))) *
      1e-19;
  // That is off by a few of a double's steps, which matters only halfway between two floats.
  constexpr word dropped_bits = (word{1} << 29) - 1;
  constexpr word doubt = 16;
  if (((same_bits<word>(rough) + doubt - (word{1} << 28)) & dropped_bits) < 2 * doubt)
    return through_text(cell, number);
  return static_cast<float>(units < 0 ? -rough : rough);
}

}  // namespace twinfold::trees
