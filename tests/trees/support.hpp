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

  std::size_t size() const { return targets.size(); }
  trees::examples rows() const { return {{cells.data(), size(), width}, targets, weights}; }
  trees::training_arrays arrays() const { return {.training = rows(), .features = features}; }
  table select(const std::vector<std::size_t>& chosen) const;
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
                                    trees::prediction kind = trees::prediction::value);
};

}  // namespace test

#define TEST_ON_EACH_TRAINER(suite)                                                       \
  INSTANTIATE_TEST_SUITE_P(On, suite,                                                     \
                           testing::Values(twinfold::device::cpu, twinfold::device::gpu), \
                           test::backend_name)
