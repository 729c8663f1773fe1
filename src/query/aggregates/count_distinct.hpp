// The different values of a group, which differ as its keys would. It has no state: each group's
// values are collected, and counted in a hash set.
#pragma once
#include "query/aggregates/aggregate.hpp"
#include "query/expr/group_key.hpp"

namespace twinfold::detail {

class group_view;

struct distinct_aggregate {
  static constexpr column_role role = column_role::count;
  std::uint32_t collected;

  distinct_aggregate(auto& layout, const key_column& values)
      : collected(layout.collect({values})) {}

  fixed_point finish(const group_view& group, cell_store& cells) const;
};

}  // namespace twinfold::detail
