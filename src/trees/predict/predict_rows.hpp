// Prediction on a CPU executor's threads, for dense or sparse rows.
#pragma once
#include <optional>

#include "trees/model/tree.hpp"
#include "twinfold/trees/predict.hpp"

namespace twinfold::trees {

struct feature_rows {
  matrix_view<const float> dense;
  std::optional<sparse_matrix_view> sparse = {};  ///< Takes the place of `dense`.
};

/// Each row's outputs are side by side in `margins`.
void add_trees(const executor& host, std::span<const tree> trees, std::uint32_t outputs,
               const feature_rows& rows, float* margins);

}  // namespace twinfold::trees
