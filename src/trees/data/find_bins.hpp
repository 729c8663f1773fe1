#pragma once
#include <span>
#include <vector>

#include "trees/data/sorted_column.hpp"
#include "twinfold/cluster/communicator.hpp"
#include "twinfold/trees/model.hpp"

namespace twinfold::trees {

/// Up to `limit` bins for each of `columns`, which hold `features`. They depend only on the values
/// that the `rows` of all ranks hold together.
std::vector<feature_bins> find_bins(sorted_columns& columns, std::span<const feature> features,
                                    std::int64_t rows, unsigned limit, communicator& ranks);

}  // namespace twinfold::trees
