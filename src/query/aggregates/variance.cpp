#include "query/aggregates/variance.hpp"

#include <bit>
#include <cmath>
#include <compare>
#include <limits>

namespace twinfold::detail {

// An estimate in extended precision settles the nearest double 99 times in 100.
decimal rounded_variance(const decimal& dividend, word count, bool takes_root) {
  static_assert(std::numeric_limits<long double>::digits >= 64);
  constexpr long double error = 0x1p-60L;  // At most eight roundings, each within 2^-64.
  const long double variance = dividend.to_long_double() / (static_cast<long double>(count) *
                                                            static_cast<long double>(count - 1));
  const long double estimate = takes_root ? std::sqrt(variance) : variance;
  const auto low = static_cast<double>(estimate * (1 - error));
  const auto high = static_cast<double>(estimate * (1 + error));
  if (std::isinf(high))
    return decimal::nearest(estimate, std::numeric_limits<double>::max_digits10);
  if (low == high) return decimal::shortest(low);

  decimal middle = decimal::exactly(low);
  middle += decimal::exactly(high);
  middle = middle * decimal(false, "5", -1);
  const auto order =
      dividend <=> (takes_root ? middle * middle : middle).times(count).times(count - 1);
  const bool low_is_even = std::bit_cast<word>(low) % 2 == 0;
  return decimal::shortest(std::is_lt(order) || (std::is_eq(order) && low_is_even) ? low : high);
}

}  // namespace twinfold::detail
