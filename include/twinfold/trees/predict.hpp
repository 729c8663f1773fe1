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
#include "twinfold/trees/sparse.hpp"

namespace twinfold::trees {

enum class prediction {
  value,   ///< A number, the positive class's probability, or each class's.
  margin,  ///< The sum of the leaves, before the logistic function, softmax or exp.
  /// For each output, the SHAP value of each feature and then the bias. They add up to the margin.
  contributions,
  leaves,  ///< For each tree, the number of the node that the row ends in.
};

/// The rounds from `begin` to before `end`, counted from 0. An `end` of 0 is the model's.
struct round_range {
  std::size_t begin = 0;
  std::size_t end = 0;
};

struct prediction_request {
  prediction kind = prediction::value;
  round_range iteration_range = {};
  /// Each row's margins to start from, in place of the model's base score. They lie beside the
  /// features, with a row's outputs side by side.
  std::span<const float> base_margins = {};
};

/// Throws usage_error for rounds that the model lacks.
std::size_t results_per_row(const model& trained, const prediction_request& request);

/// Writes `results_per_row` results for each row of `features`, in which NaN is missing. Both
/// arrays are in the memory of `on`. Throws usage_error, before any write, for a wrong size.
void predict(const executor& on, const model& trained, matrix_view<const float> features,
             std::span<float> results, prediction kind = prediction::value);
void predict(const executor& on, const model& trained, matrix_view<const float> features,
             std::span<float> results, const prediction_request& request);

/// The same for sparse rows, on a CPU executor.
void predict_sparse(const executor& on, const model& trained, const sparse_matrix_view& features,
                    std::span<float> results, const prediction_request& request = {});

enum class answer { all, label, probability };

struct predict_options {
  /// Which of a classifier's columns to write.
  answer only = answer::all;
  /// Input columns to copy in front, as `table_input::find_columns` takes them.
  std::vector<std::string> keep = {};
  table_options table = {};
  prediction kind = prediction::value;
  round_range iteration_range = {};
  /// The columns of the margins to start from, one for each output.
  std::string base_margin = {};
};

/// Streams a table, writes a row for each of its rows in order, and commits `destination`.
/// Features are found by name, and an unseen category counts as missing. Throws input_error.
statistics predict(const model& trained, std::vector<source> sources, output destination,
                   const predict_options& options = {}, const context& ctx = context());

}  // namespace twinfold::trees
