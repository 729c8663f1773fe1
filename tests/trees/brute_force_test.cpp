// Checks whole models against plain boosting in doubles, which tries every threshold and every set
// of categories on the rows themselves.
#include <cmath>
#include <numeric>
#include <random>

#include "trees/model/model_body.hpp"
#include "trees/support.hpp"

namespace {

using namespace twinfold::trees;
using test::table;
using row_numbers = std::vector<std::size_t>;

class plain_booster {
 public:
  plain_booster(const table& data, const train_options& options, objective goal)
      : data_(data), options_(options), goal_(goal), outputs_(goal == objective::softmax ? 3 : 1) {}

  std::size_t splits = 0;

  /// The margins, by row and output.
  std::vector<double> run() {
    row_numbers all(data_.size());
    std::iota(all.begin(), all.end(), 0);
    margins_.resize(all.size() * outputs_);
    for (std::size_t k = 0; k < outputs_; ++k) {
      double mean = 0;
      for (const std::size_t row : all) mean += data_.weights[row] * wanted(row, k);
      mean /= std::accumulate(data_.weights.begin(), data_.weights.end(), 0.0);
      for (const std::size_t row : all)
        margins_[row * outputs_ + k] = goal_ == objective::squared    ? mean
                                       : goal_ == objective::logistic ? std::log(mean / (1 - mean))
                                                                      : std::log(mean);
    }
    for (unsigned round = 0; round < options_.rounds; ++round) {
      before_ = margins_;
      for (output_ = 0; output_ < outputs_; ++output_) {
        terms_.clear();
        for (const std::size_t row : all) terms_.push_back(term(row));
        grow(all, 0);
      }
    }
    return margins_;
  }

 private:
  struct pair {
    double g = 0;
    double h = 0;
  };

  double wanted(std::size_t row, std::size_t k) const {
    return outputs_ == 1 ? data_.targets[row] : data_.targets[row] == static_cast<float>(k) ? 1 : 0;
  }

  pair term(std::size_t row) const {
    const double* m = &before_[row * outputs_];
    double p = m[0];
    double h = 1;
    if (goal_ == objective::logistic) p = 1 / (1 + std::exp(-m[0])), h = p * (1 - p);
    if (goal_ == objective::poisson) p = std::exp(m[0]), h = std::exp(m[0] + 0.7);
    if (goal_ == objective::softmax) {
      p = std::exp(m[output_]) / (std::exp(m[0]) + std::exp(m[1]) + std::exp(m[2]));
      h = 2 * p * (1 - p);
    }
    return {(p - wanted(row, output_)) * data_.weights[row], h * data_.weights[row]};
  }

  pair total(const row_numbers& rows) const {
    pair sum;
    for (const std::size_t row : rows) sum = {sum.g + terms_[row].g, sum.h + terms_[row].h};
    return sum;
  }

  double score(const row_numbers& rows) const {
    const pair sum = total(rows);
    return rows.empty() || sum.h < options_.min_child_weight
               ? -1e300
               : sum.g * sum.g / (sum.h + options_.l2);
  }

  void grow(const row_numbers& rows, unsigned depth) {
    double best = score(rows) + options_.min_gain;
    std::array<row_numbers, 2> children;
    for (std::size_t f = 0; f < data_.width && depth < options_.max_depth; ++f) {
      // Values are from 0 to 7, and a set has a bit for each, then one for missing values.
      const bool is_categorical = data_.features[f].is_categorical;
      for (unsigned choice = 0; choice < (is_categorical ? 32 : 16); ++choice) {
        const unsigned set = (is_categorical ? choice / 2 : (1U << choice / 2) - 1) | choice % 2
                                                                                          << 8;
        std::array<row_numbers, 2> sides;
        for (const std::size_t row : rows) {
          const float x = data_.cells[row * data_.width + f];
          sides[set >> (std::isnan(x) ? 8 : static_cast<int>(x)) & 1].push_back(row);
        }
        if (const double both = score(sides[0]) + score(sides[1]); both > best) {
          best = both;
          children = sides;
        }
      }
    }
    if (!children[0].empty()) {
      ++splits;
      for (const row_numbers& child : children) grow(child, depth + 1);
      return;
    }
    double step = -total(rows).g / (total(rows).h + options_.l2);
    if (goal_ == objective::poisson) step = std::clamp(step, -0.7, 0.7);
    for (const std::size_t row : rows)
      margins_[row * outputs_ + output_] += options_.learning_rate * step;
  }

  const table& data_;
  const train_options& options_;
  objective goal_;
  std::size_t outputs_;
  std::size_t output_ = 0;
  std::vector<double> margins_;
  std::vector<double> before_;
  std::vector<pair> terms_;
};

table small_table(objective goal, bool has_categories, unsigned seed) {
  std::mt19937 random(seed);
  table made{.width = 3, .features = {{"a"}, {"b"}, {"c"}}};
  if (has_categories) made.features[2] = {"c", true, {"w", "x", "y", "z"}};
  for (int row = 0; row < 150; ++row) {
    for (std::size_t f = 0; f < made.width; ++f)
      made.cells.push_back(
          f != 0 && random() % 5 == 0 ? NAN : static_cast<float>(random() % (8 - 2 * f)));
    made.targets.push_back(static_cast<float>(random() % (goal == objective::logistic ? 2 : 3)));
    made.weights.push_back(static_cast<float>(1 + random() % 1000) / 300);
  }
  return made;
}

using SmallTrees = test::on_each_trainer;
TEST_ON_EACH_TRAINER(SmallTrees);

TEST_P(SmallTrees, EqualThoseOfBruteForce) {
  unsigned seed = 0;
  for (const objective goal :
       {objective::squared, objective::logistic, objective::softmax, objective::poisson})
    // Sorted categories hold the best set only where no penalty or least weight is in the way.
    for (const bool has_categories : {false, true}) {
      SCOPED_TRACE(std::string(name_of(goal)) + (has_categories ? " with categories" : ""));
      const table data = small_table(goal, has_categories, ++seed);
      const train_options options{.objective = goal,
                                  .rounds = 2,
                                  .max_depth = 3,
                                  .learning_rate = 0.4,
                                  .l2 = has_categories ? 0 : 1.5,
                                  .min_child_weight = has_categories ? 0 : 3.0,
                                  .min_gain = 0.4};
      plain_booster reference(data, options, goal);
      const std::vector<double> expected = reference.run();
      const model trained = train(data, options);
      const std::vector<float> margins = predict(trained, data, prediction::margin);
      ASSERT_EQ(margins.size(), expected.size());
      for (std::size_t i = 0; i < margins.size(); ++i)
        ASSERT_NEAR(margins[i], expected[i], 2e-6) << i;
      std::size_t splits = 0;
      for (const tree& each : body_of(trained).trees) splits += each.nodes.size() / 2;
      EXPECT_EQ(splits, reference.splits);
      EXPECT_GT(splits, 3);
    }
}

}  // namespace
