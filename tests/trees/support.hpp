#pragma once
#include <cstddef>
#include <string>
#include <vector>

#include "support/backends.hpp"
#include "twinfold/trees/trees.hpp"

namespace test {

namespace trees = twinfold::trees;

struct table {
  std::size_t width = 1;
  std::vector<float> cells = {};
  std::vector<float> targets = {};
  std::vector<float> weights = {};
  std::vector<trees::feature> features = {};
  std::vector<std::int64_t> queries = {};
  std::vector<float> base_margins = {};  ///< For one output.

  std::size_t size() const { return targets.size(); }
  trees::examples rows() const {
    return {{cells.data(), size(), width}, targets, weights, {}, base_margins, queries};
  }
  trees::training_arrays arrays() const { return {.training = rows(), .features = features}; }
  table select(const std::vector<std::size_t>& chosen) const;
};

/// A table's cells without the missing ones.
struct sparse_table {
  explicit sparse_table(const table& dense);
  trees::sparse_matrix_view view() const { return {starts, columns, values, width}; }

  std::vector<std::int64_t> starts = {0};
  std::vector<std::int32_t> columns;
  std::vector<float> values;
  std::size_t width;
};

/// Its features take turns at being smooth, of few values, often missing, mostly zero, of 5
/// categories and of 300. A tenth of the rows are copies.
table mixed_table(std::size_t rows, std::size_t width, trees::objective goal, unsigned seed = 1);

/// On the CPU and on the GPU.
class on_each_trainer : public on_each_backend {
 protected:
  static twinfold::executor make_executor();
  static trees::model train(const table& data, const trees::train_options& options);
  static std::vector<float> predict(const trees::model& trained, const table& data,
                                    trees::prediction kind = trees::prediction::value,
                                    trees::round_range rounds = {});
};

}  // namespace test

#define TEST_ON_EACH_TRAINER(suite)                                                       \
  INSTANTIATE_TEST_SUITE_P(On, suite,                                                     \
                           testing::Values(twinfold::device::cpu, twinfold::device::gpu), \
                           test::backend_name)
