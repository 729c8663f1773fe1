// Exact quantiles with linear interpolation: of n sorted values, that at (n - 1) * fraction. They
// have no state. Each group's values are collected, and the two around that place are selected.
#pragma once
#include "query/aggregates/aggregate.hpp"

namespace twinfold::detail {

class group_view;

struct quantile {
  static constexpr unsigned most_places = 18;

  /// The fraction is `numerator` / 10^places.
  word numerator = 5;
  unsigned places = 1;

  /// The ranks, from 0, of the values on either side. They are equal where the place is whole.
  struct neighbours {
    word below;
    word above;
    word weight;  ///< Of the one above, in the unit of `numerator`.
  };

  TWINFOLD_HOST_DEVICE neighbours among(word count) const {
    const uint128 place = uint128{count - 1} * numerator;
    const auto below = static_cast<word>(place / power_of_ten(places));
    const word weight = static_cast<word>(place) - below * power_of_ten(places);
    return {below, below + (weight != 0 ? 1 : 0), weight};
  }

  /// Unfinished unless both are finite and the result has up to 38 digits.
  TWINFOLD_HOST_DEVICE fixed_point between(fixed_point low, fixed_point high, word weight) const {
    if (weight == 0) return low;
    if (low.scale >= infinite_scale || high.scale >= infinite_scale) return unfinished();
    const int scale = low.scale < high.scale ? low.scale : high.scale;
    int128 from = 0;
    int128 to = 0;
    if (!to_units(low, scale, from) || !to_units(high, scale, to) ||
        (magnitude_of(from) | magnitude_of(to)) >= wide_power_of_ten(wide_digits - places))
      return unfinished();
    return fixed_point_at(from * (power_of_ten(places) - weight) + to * weight,
                          scale - static_cast<int>(places));
  }
};

struct quantile_aggregate {
  static constexpr column_role role = column_role::quantile;
  std::uint32_t collected;
  quantile fraction;

  quantile_aggregate(auto& layout, std::uint32_t column, std::size_t float_width, quantile asked)
      : collected(layout.collect({{{column}}, true, float_width})), fraction(asked) {}

  fixed_point finish(const group_view& group, cell_store& cells) const;
};

}  // namespace twinfold::detail
