// The few largest or smallest numbers of a group. It has no state: the values are collected, as for
// a quantile. Its cell is a *list*, a text with an item for each.
#pragma once
#include "query/aggregates/aggregate.hpp"

namespace twinfold::detail {

class group_view;

struct extremes_aggregate {
  static constexpr column_role role = column_role::value;
  static constexpr bool is_for_host = true;
  std::uint32_t collected;

  extremes_aggregate(auto& layout, std::uint32_t column, std::size_t float_width,
                     std::uint32_t count, bool are_largest)
      : collected(layout.collect({{{column}}, true, float_width, count, are_largest})) {}

  fixed_point finish(const group_view& group, cell_store& cells) const;

  /// Removes the first item of a list. An empty one gives a missing value.
  static fixed_point take_item(bytes& list, cell_store& cells);
};

}  // namespace twinfold::detail
