#pragma once
#include <cstdint>

#include "schedule/model/lanes.hpp"

namespace twinfold::detail {

/// Stages times microbatches. Past this, a search of all orders seldom ends.
inline constexpr std::size_t most_forwards_to_branch_on = 40;

struct branching_result {
  rank_orders orders = {};  ///< Empty where nothing beats the rival.
  double value = never;     ///< Theirs, or else the rival's.
  std::int64_t steps = 0;
  bool is_complete = false;  ///< Whether no order at all beats `value`.
};

/// Searches all orders for the best that beats `rival`, for up to `most_steps`. Unless the model
/// fuses, it runs a backward whole where its halves would need too much memory.
branching_result branch_and_bound(const search_space& space, double rival, std::int64_t most_steps);

}  // namespace twinfold::detail
