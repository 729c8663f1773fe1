#pragma once
#include <cstdint>

#include "twinfold/core/bytes.hpp"
#include "twinfold/io/detail/fixed_point.hpp"

namespace twinfold {

/// Text read as an exact decimal, on either device: `-12`, `0.25`, `1.5e-30`.
class number {
 public:
  TWINFOLD_HOST_DEVICE explicit number(bytes text)
      : value_(detail::to_fixed_point(text, detail::scan_number(text))) {}
  TWINFOLD_HOST_DEVICE explicit number(const detail::fixed_point& value) : value_(value) {}

  TWINFOLD_HOST_DEVICE bool is_valid() const {
    return value_.scale <= detail::fixed_point::too_long;
  }
  /// Whether the text is empty, or NA, N/A, NaN, null or \N in any letter case. In a
  /// row's number, the table's own `missing` markers count too.
  TWINFOLD_HOST_DEVICE bool is_missing() const {
    return value_.scale == detail::fixed_point::missing;
  }

  /// The number in units of 10^-places: 12.5 is 1250 with two places. Returns false, and leaves
  /// `units` alone, unless it is a number that needs no rounding and fits.
  TWINFOLD_HOST_DEVICE bool to_fixed(int places, std::int64_t& units) const {
    if (value_.scale >= detail::fixed_point::too_long) return false;
    const auto fits = [](detail::int128 value) {
      return value == static_cast<std::int64_t>(value);
    };
    detail::int128 scaled = value_.units();
    auto zeros = std::int64_t{value_.scale} + places;
    while (zeros < 0 && scaled != 0) {
      const auto step =
          static_cast<unsigned>(-zeros < detail::word_digits ? -zeros : detail::word_digits);
      if (scaled % detail::power_of_ten(step) != 0) return false;
      scaled /= detail::power_of_ten(step);
      zeros += step;
    }
    for (; zeros > 0 && scaled != 0 && fits(scaled); --zeros) scaled *= 10;
    if (fits(scaled)) units = static_cast<std::int64_t>(scaled);
    return fits(scaled);
  }

  TWINFOLD_HOST_DEVICE friend const detail::fixed_point& fixed_point_of(const number& read) {
    return read.value_;
  }

 private:
  detail::fixed_point value_;
};

}  // namespace twinfold
