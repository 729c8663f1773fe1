#pragma once
#include <string_view>

#include "core/byte_buffer.hpp"

namespace twinfold::detail {

/// A quantile with linear interpolation: of n sorted values, that at the place (n - 1) * fraction.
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
  neighbours among(word count) const;

  /// Appends the exact value. All three are as `sortable_number` writes them.
  void interpolate(std::string_view below, std::string_view above, word weight,
                   byte_buffer& result) const;
};

}  // namespace twinfold::detail
