// Quantiles of the values of all ranks, which exchange only counts.
#pragma once
#include <span>

#include "trees/data/sorted_column.hpp"
#include "twinfold/cluster/communicator.hpp"

namespace twinfold::trees {

/// For the least key that `count` of a column's keys do not exceed, which is from `low` to `high`.
struct quantile_search {
  std::uint32_t column;
  std::int64_t count;
  std::int64_t low;
  std::int64_t high;
  /// Any key will do whose count is less than this far off.
  std::int64_t tolerance = 0;
};

/// Halves each range until `low` is the answer.
void find_quantiles(std::span<quantile_search> searches, sorted_columns& columns,
                    communicator& ranks);

std::vector<std::int64_t> count_on_all_ranks(std::span<const probe> probes, sorted_columns& columns,
                                             communicator& ranks);

}  // namespace twinfold::trees
