#pragma once
#include "query/aggregates/aggregate.hpp"

namespace twinfold::detail {

/// The rows of a group.
struct count_aggregate {
  static constexpr column_role role = column_role::count;
  std::uint32_t offset;

  explicit count_aggregate(std::uint32_t row_count) : offset(row_count) {}

  TWINFOLD_HOST_DEVICE fixed_point finish(const auto& state, int /*scale*/) const {
    return {state.template load<1>(offset).words[0], 0, 0};
  }
  fixed_point finish(const auto& group, cell_store& /*cells*/) const {
    return finish(group.home_state(), 0);
  }
};

}  // namespace twinfold::detail
