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
      : data_(data),
        options_(options),
        goal_(goal),
        outputs_(goal == objective::softmax ? 3 : 1),
        largest_step_(options.max_delta_step.value_or(goal == objective::poisson ? 0.7 : 1e9)) {}

  std::size_t splits = 0;

  /// The margins, by row and output.
  std::vector<double> run() {
    row_numbers all(data_.size());
    std::iota(all.begin(), all.end(), 0);
    margins_.resize(all.size() * outputs_);
    for (output_ = 0; output_ < outputs_; ++output_) {
      const double start = intercept(all);
      for (const std::size_t row : all) margins_[row * outputs_ + output_] = start;
    }
    for (unsigned round = 0; round < options_.rounds; ++round) {
      before_ = margins_;
      for (output_ = 0; output_ < outputs_; ++output_) {
        terms_.clear();
        for (const std::size_t row : all) terms_.push_back(term(row));
        grow(all, 0, {-largest_step_, largest_step_});
      }
    }
    return margins_;
  }

 private:
  struct pair {
    double g = 0;
    double h = 0;
  };

  struct bounds {
    double least;
    double most;
  };

  double weight(std::size_t row) const {
    return data_.weights[row] * (data_.targets[row] == 1 ? options_.scale_pos_weight : 1);
  }

  double alpha() const { return goal_ == objective::quantile ? options_.quantile_alpha[0] : 0.5; }

  /// The residual with the least pinball loss, by trying all.
  double best_residual(const row_numbers& rows) const {
    const auto residual = [&](std::size_t row) { return data_.targets[row] - margins_[row]; };
    const auto loss_at = [&](std::size_t tried) {
      double loss = 0;
      for (const std::size_t row : rows) {
        const double over = residual(row) - residual(tried);
        loss += weight(row) * std::max(alpha() * over, (alpha() - 1) * over);
      }
      return loss;
    };
    return residual(std::ranges::min(rows, {}, loss_at));
  }

  double intercept(const row_numbers& all) const {
    if (options_.base_score) return *options_.base_score;
    if (has_quantile_leaves(goal_) || goal_ == objective::huber) return best_residual(all);
    pair sum;
    for (const std::size_t row : all)
      sum = {sum.g + weight(row) * wanted(row, output_), sum.h + weight(row)};
    const double mean = sum.g / sum.h;
    return goal_ == objective::squared
               ? mean
               : std::log(goal_ == objective::logistic ? mean / (1 - mean) : mean);
  }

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
    const double y = wanted(row, output_);
    double g = p - y;
    if (goal_ == objective::absolute) g = g > 0 ? 1 : g < 0 ? -1 : 0;
    if (goal_ == objective::quantile) g = (g >= 0 ? 1 : 0) - alpha();
    if (const double slope = options_.huber_slope.value_or(1); goal_ == objective::huber)
      h = std::pow(1 + g * g / slope / slope, -1.5), g /= std::hypot(1, g / slope);
    if (goal_ == objective::gamma) g = 1 - y / std::exp(p), h = y / std::exp(p);
    if (const double rho = options_.tweedie_variance_power.value_or(1.5);
        goal_ == objective::tweedie) {
      g = std::exp((2 - rho) * p) - y * std::exp((1 - rho) * p);
      h = (2 - rho) * std::exp((2 - rho) * p) - y * (1 - rho) * std::exp((1 - rho) * p);
    }
    return {g * weight(row), h * weight(row)};
  }

  pair total(const row_numbers& rows) const {
    pair sum;
    for (const std::size_t row : rows) sum = {sum.g + terms_[row].g, sum.h + terms_[row].h};
    return sum;
  }

  double step(const row_numbers& rows, bounds allowed) const {
    const pair sum = total(rows);
    const double shrunk = std::copysign(std::max(std::abs(sum.g) - options_.l1, 0.0), sum.g);
    return std::clamp(-shrunk / (sum.h + options_.l2), allowed.least, allowed.most);
  }

  double score(const row_numbers& rows, bounds allowed) const {
    const pair sum = total(rows);
    if (rows.empty() || sum.h < options_.min_child_weight) return -1e300;
    const double w = step(rows, allowed);
    return -2 * (sum.g * w + (sum.h + options_.l2) * w * w / 2 + options_.l1 * std::abs(w));
  }

  void grow(const row_numbers& rows, unsigned depth, bounds allowed) {
    double best = score(rows, allowed) + options_.min_gain;
    int direction = 0;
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
        const int wanted =
            f < options_.monotone_constraints.size() ? options_.monotone_constraints[f] : 0;
        if (const double both = score(sides[0], allowed) + score(sides[1], allowed);
            both > best && wanted * (step(sides[0], allowed) - step(sides[1], allowed)) >= 0) {
          direction = wanted;
          best = both;
          children = sides;
        }
      }
    }
    if (!children[0].empty()) {
      ++splits;
      const double middle = (step(children[0], allowed) + step(children[1], allowed)) / 2;
      const bounds upper{middle, allowed.most};
      const bounds lower{allowed.least, middle};
      grow(children[0], depth + 1, direction == 0 ? allowed : direction > 0 ? upper : lower);
      grow(children[1], depth + 1, direction == 0 ? allowed : direction > 0 ? lower : upper);
      return;
    }
    const double value = has_quantile_leaves(goal_) ? best_residual(rows) : step(rows, allowed);
    for (const std::size_t row : rows)
      margins_[row * outputs_ + output_] += options_.learning_rate * value;
  }

  const table& data_;
  const train_options& options_;
  objective goal_;
  std::size_t outputs_;
  double largest_step_;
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
    if (goal > objective::poisson)
      made.targets.back() += static_cast<float>(1 + random() % 1000) / 999;
    made.weights.push_back(static_cast<float>(1 + random() % 1000) / 300);
  }
  return made;
}

class SmallTrees : public test::on_each_trainer {
 protected:
  static void compare(objective goal, bool has_categories, unsigned seed, train_options options) {
    SCOPED_TRACE(std::string(name_of(goal)) + (has_categories ? " with categories" : ""));
    const table data = small_table(goal, has_categories, seed);
    options.objective = goal;
    options.rounds = 2;
    options.max_depth = 3;
    options.learning_rate = 0.4;
    options.l2 = has_categories ? 0 : 1.5;
    options.min_child_weight = has_categories ? 0 : 3.0;
    options.min_gain = 0.1;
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
};
TEST_ON_EACH_TRAINER(SmallTrees);

TEST_P(SmallTrees, EqualThoseOfBruteForce) {
  unsigned seed = 0;
  for (const objective_names& each : all_objectives)
    // Sorted categories hold the best set only where no penalty or least weight is in the way.
    for (const bool has_categories : {false, true})
      if (!is_ranking(each.goal))
        compare(each.goal, has_categories, ++seed,
                {.quantile_alpha = {0.75}, .huber_slope = 0.8, .tweedie_variance_power = 1.3});
}

TEST_P(SmallTrees, EqualThoseOfBruteForceUnderConstraints) {
  for (unsigned seed = 1; seed <= 3; ++seed) {
    compare(objective::squared, false, seed, {.l1 = 1.5});
    compare(objective::squared, false, seed, {.max_delta_step = 0.2, .base_score = 0.9});
    compare(objective::squared, false, seed, {.monotone_constraints = {1, -1}});
    compare(objective::logistic, false, seed,
            {.l1 = 0.2,
             .max_delta_step = 0.9,
             .monotone_constraints = {0, 1},
             .scale_pos_weight = 2.5});
  }
}

}  // namespace
