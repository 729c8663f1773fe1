// SHAP values against their definition: a sum over all sets of features.
#include <bit>
#include <cmath>
#include <numeric>

#include "trees/model/model_body.hpp"
#include "trees/support.hpp"

namespace {

using namespace twinfold;
using namespace twinfold::trees;
using test::table;

std::size_t child_for(const tree_node& node, float value) {
  if (std::isnan(value)) return node.left + (node.missing_goes_left ? 0 : 1);
  if (node.categories.empty()) return node.left + (value < node.value ? 0 : 1);
  return node.left + std::ranges::count(node.categories, static_cast<std::uint32_t>(value));
}

/// The tree's mean, given the features in the set `known`.
double mean_given(const tree& whole, std::size_t at, const float* row, unsigned known) {
  const tree_node& node = whole.nodes[at];
  if (node.is_leaf()) return node.value;
  if ((known >> node.feature & 1) != 0)
    return mean_given(whole, child_for(node, row[node.feature]), row, known);
  const double left = whole.nodes[node.left].hessian;
  const double right = whole.nodes[node.left + 1].hessian;
  return (left * mean_given(whole, node.left, row, known) +
          right * mean_given(whole, node.left + 1, row, known)) /
         (left + right);
}

std::vector<double> shapley_values(const model& trained, const float* row, unsigned width) {
  std::vector<double> values(trained.outputs() * (width + 1));
  std::vector<double> means(1U << width);
  for (const tree& each : body_of(trained).trees) {
    double* own = &values[each.output * (width + std::size_t{1})];
    for (unsigned set = 0; set < means.size(); ++set) means[set] = mean_given(each, 0, row, set);
    own[width] += means[0];
    for (unsigned set = 0; set + 1 < means.size(); ++set) {
      const int size = std::popcount(set);
      const double weight =
          std::tgamma(size + 1) * std::tgamma(width - size) / std::tgamma(width + 1);
      for (unsigned i = 0; i < width; ++i) own[i] += weight * (means[set | 1U << i] - means[set]);
    }
  }
  return values;
}

table first_rows(const table& data, std::size_t count) {
  std::vector<std::size_t> rows(count);
  std::iota(rows.begin(), rows.end(), 0);
  return data.select(rows);
}

using Explaining = test::on_each_trainer;
TEST_ON_EACH_TRAINER(Explaining);

// The deep trees have paths of over eight features, and of over sixteen levels.
TEST_P(Explaining, GivesShapleysValues) {
  for (const auto& [goal, width, depth] :
       {std::tuple{objective::softmax, 6U, 5U}, {objective::squared, 10U, 25U}}) {
    const table data = test::mixed_table(1500, width, goal);
    const model trained = train(data, {.objective = goal,
                                       .rounds = 2,
                                       .max_depth = depth,
                                       .learning_rate = 1,
                                       .l2 = 0,
                                       .min_child_weight = 0.1,
                                       .max_cat_threshold = 2});
    ASSERT_GT(body_of(trained).flat.trees[0].depth, depth * 7 / 10);
    const std::vector<float> found =
        predict(trained, first_rows(data, 17), prediction::contributions);
    for (const std::size_t row : {0, 7, 16}) {
      const std::vector<double> expected = shapley_values(trained, &data.cells[row * width], width);
      for (std::size_t i = 0; i < expected.size(); ++i)
        ASSERT_NEAR(found[row * expected.size() + i], expected[i], 2e-5) << row << ' ' << i;
    }
  }
}

TEST_P(Explaining, GivesTheSameBitsEverywhere) {
  for (const auto& [width, depth] : {std::pair{7, 6U}, {150, 8U}, {7, 25U}}) {
    table data = test::mixed_table(700, width, objective::squared);
    const model trained = train(data, {.rounds = 4, .max_depth = depth, .max_cat_threshold = 2});
    data.base_margins = data.targets;
    const test::sparse_table sparse(data);
    for (const prediction kind : {prediction::value, prediction::contributions, prediction::leaves})
      for (const round_range rounds : {round_range{}, round_range{1, 3}}) {
        const std::vector<float> found = predict(trained, data, kind, rounds);
        test::for_each_instruction_set([&] {
          std::vector<float> expected(found.size(), NAN);
          predict_sparse(on_cpu(), trained, sparse.view(), expected,
                         {kind, rounds, data.base_margins});
          EXPECT_TRUE(found == expected) << width << ' ' << static_cast<int>(kind);
        });
      }
  }
}

TEST_P(Explaining, NamesTheLeavesThatMakeTheMargin) {
  const table data = test::mixed_table(300, 6, objective::poisson);
  const model trained = train(data, {.objective = objective::poisson, .rounds = 5});
  const std::vector<float> leaves = predict(trained, data, prediction::leaves, {0, 3});
  const std::vector<float> margins = predict(trained, data, prediction::margin, {0, 3});
  for (std::size_t row = 0; row < data.size(); ++row) {
    float sum = 0;
    for (std::size_t i = 0; i < 3; ++i) {
      const tree& each = body_of(trained).trees[i];
      std::size_t at = 0;
      while (!each.nodes[at].is_leaf())
        at = child_for(each.nodes[at], data.cells[row * data.width + each.nodes[at].feature]);
      ASSERT_EQ(leaves[row * 3 + i], at);
      sum += each.nodes[at].value;
    }
    ASSERT_EQ(margins[row], sum);
  }
}

}  // namespace
