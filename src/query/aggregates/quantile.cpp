#include "query/aggregates/quantile.hpp"

#include <string>

#include "query/aggregates/collected_numbers.hpp"
#include "query/finish/selection.hpp"

namespace twinfold::detail {
namespace {

fixed_point interpolate_exactly(fixed_point low, fixed_point high, word weight, unsigned places,
                                cell_store& cells) {
  if (low.scale == infinite_scale && high.scale == infinite_scale)
    return low.low == high.low ? low : missing_number();
  if (low.scale == infinite_scale || high.scale == infinite_scale)
    return low.scale == infinite_scale ? low : high;
  decimal value = to_decimal(low, cells.text());
  decimal difference = to_decimal(high, cells.text());
  difference += -value;
  value += difference * decimal(false, std::to_string(weight), -static_cast<int>(places));
  return cells.add(value);
}

}  // namespace

fixed_point quantile_aggregate::finish(const group_view& group, cell_store& cells) const {
  const auto [count, places, is_narrow] = summarise(group, collected);
  if (count == 0) return missing_number();
  const collected_input& input = group.layout().collected()[collected];
  const auto [below, above, weight] = fraction.among(count);

  fixed_point low;
  fixed_point high;
  if (is_narrow) {
    const auto found = select_neighbours(group, narrow_values{collected, places}, count, below,
                                         above, group.scratch().integers);
    low = number_of(found.first, places, input);
    high = number_of(found.second, places, input);
  } else {
    std::vector<sortable_value> space;
    const auto found =
        select_neighbours(group, any_values{collected, input}, count, below, above, space);
    low = found.first.cell(cells);
    high = found.second.cell(cells);
  }
  const fixed_point found = fraction.between(low, high, weight);
  return found.scale != result_scale::unfinished
             ? found
             : interpolate_exactly(low, high, weight, fraction.places, cells);
}

}  // namespace twinfold::detail
