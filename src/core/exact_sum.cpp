#include "twinfold/core/exact_sum.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace twinfold {

double exact_sum::to_double() const {
  using limits = std::numeric_limits<double>;
  if (infinities_ == both_signs) return limits::quiet_NaN();
  if (infinities_ != 0) return infinities_ == above ? limits::infinity() : -limits::infinity();

  detail::word magnitude[word_count];
  std::copy_n(words_, word_count, magnitude);
  const bool negative = (magnitude[word_count - 1] >> 63) != 0;
  if (negative) detail::negate_words<word_count>(magnitude);

  // The top two words hold more bits than a double, so all below them can only break a tie.
  int top = word_count - 1;
  while (top > 1 && magnitude[top] == 0) --top;
  const bool more = std::any_of(magnitude, magnitude + top - 1, [](auto w) { return w != 0; });
  const auto leading = detail::uint128{magnitude[top]} << 64 | magnitude[top - 1] | (more ? 1 : 0);
  const double rounded = std::ldexp(static_cast<double>(leading), 64 * (top - 1) - 1074);
  return negative ? -rounded : rounded;
}

}  // namespace twinfold
