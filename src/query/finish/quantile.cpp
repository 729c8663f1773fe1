#include "query/finish/quantile.hpp"

#include "query/finish/number_forms.hpp"

namespace twinfold::detail {

quantile::neighbours quantile::among(word count) const {
  const uint128 place = uint128{count - 1} * numerator;
  const auto below = static_cast<word>(place / power_of_ten(places));
  const word weight = static_cast<word>(place) - below * power_of_ten(places);
  return {below, below + (weight != 0 ? 1 : 0), weight};
}

void quantile::interpolate(std::string_view below, std::string_view above, word weight,
                           byte_buffer& result) const {
  if (below == above) return result.append(below);
  const buffer_appender append{result};

  const fixed_point low = fixed_point_of(below);
  const fixed_point high = fixed_point_of(above);
  const uint128 gap = static_cast<uint128>(high.units()) - static_cast<uint128>(low.units());
  const uint128 step = gap / power_of_ten(places);
  if (low.scale == home_scale && high.scale == home_scale && step * power_of_ten(places) == gap) {
    const uint128 units = static_cast<uint128>(low.units()) + step * weight;
    return sortable_number({static_cast<word>(units), static_cast<word>(units >> 64)}, {})(append);
  }

  decimal value = from_sortable(below);
  decimal difference = from_sortable(above);
  difference += -value;
  value += difference * decimal(false, std::to_string(weight), -static_cast<int>(places));
  to_sortable(value)(append);
}

}  // namespace twinfold::detail
