// The two aggregates that need every text of a group, with its repeats. Neither has a state.
#pragma once
#include "query/aggregates/aggregate.hpp"
#include "query/expr/group_key.hpp"

namespace twinfold::detail {

class group_view;

/// The commonest text. Of several it is the least, as a number where both are such.
struct mode_aggregate {
  static constexpr column_role role = column_role::value;
  static constexpr bool is_for_host = true;
  std::uint32_t collected;

  mode_aggregate(auto& layout, const key_column& values)
      : collected(layout.collect({.values = values, .keeps_repeats = true})) {}

  fixed_point finish(const group_view& group, cell_store& cells) const;
};

/// `string_agg`, of what `op::rank_text` has made.
struct joined_aggregate {
  static constexpr column_role role = column_role::value;
  static constexpr bool is_for_host = true;
  std::uint32_t collected;
  bytes separator;

  joined_aggregate(auto& layout, const key_column& values, bytes lasting_separator)
      : collected(layout.collect({.values = values, .keeps_repeats = true})),
        separator(lasting_separator) {}

  /// Throws input_error for a text that is too long.
  fixed_point finish(const group_view& group, cell_store& cells) const;
};

}  // namespace twinfold::detail
