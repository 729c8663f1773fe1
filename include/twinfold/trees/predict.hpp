// Prediction, which gives the same bits on both devices.
#pragma once
#include <span>
#include <string>
#include <vector>

#include "twinfold/core/context.hpp"
#include "twinfold/core/executor.hpp"
#include "twinfold/core/statistics.hpp"
#include "twinfold/core/view.hpp"
#include "twinfold/io/input.hpp"
#include "twinfold/io/output.hpp"
#include "twinfold/trees/model.hpp"

namespace twinfold::trees {

enum class prediction {
  value,   ///< A number, the positive class's probability, or each class's.
  margin,  ///< The sum of the leaves, before the logistic function, softmax or exp.
};

/// Writes `trained.outputs()` results for each row of `features`, in which NaN is missing. Both
/// arrays are in the memory of `on`. Throws usage_error, before any write, for a wrong size.
void predict(const executor& on, const model& trained, matrix_view<const float> features,
             std::span<float> results, prediction kind = prediction::value);

enum class answer { all, label, probability };

struct predict_options {
  /// Which of a classifier's columns to write.
  answer only = answer::all;
  /// Input columns to copy in front, as `table_input::find_columns` takes them.
  std::vector<std::string> keep = {};
  table_options table = {};
};

/// Streams a table, writes a row for each of its rows in order, and commits `destination`.
/// Features are found by name, and an unseen category counts as missing. Throws input_error.
statistics predict(const model& trained, std::vector<source> sources, output destination,
                   const predict_options& options = {}, const context& ctx = context());

}  // namespace twinfold::trees
