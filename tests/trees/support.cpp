#include "trees/support.hpp"

#include <cmath>
#include <random>

#include "trees/gpu_copy.hpp"
#include "trees/train/backend.hpp"

namespace test {

table table::select(const std::vector<std::size_t>& chosen) const {
  table part{.width = width, .features = features};
  for (const std::size_t row : chosen) {
    part.cells.insert(part.cells.end(), &cells[row * width], &cells[row * width] + width);
    part.targets.push_back(targets[row]);
    if (!weights.empty()) part.weights.push_back(weights[row]);
    if (!queries.empty()) part.queries.push_back(queries[row]);
    if (!base_margins.empty()) part.base_margins.push_back(base_margins[row]);
  }
  return part;
}

sparse_table::sparse_table(const table& dense) : width(dense.width) {
  for (std::size_t at = 0; at < dense.cells.size(); ++at) {
    if (!std::isnan(dense.cells[at])) {
      columns.push_back(static_cast<std::int32_t>(at % width));
      values.push_back(dense.cells[at]);
    }
    if ((at + 1) % width == 0) starts.push_back(std::ssize(values));
  }
}

namespace {

float target_for(trees::objective goal, float signal) {
  using enum trees::objective;
  const float count = std::floor(std::abs(signal));
  if (goal == poisson || goal == tweedie || goal == rank_ndcg || goal == rank_pairwise)
    return count;
  if (goal == logistic || goal == rank_map) return std::min(count, 1.0F);
  return goal == softmax ? std::min(count, 2.0F) : goal == gamma ? std::exp(signal / 4) : signal;
}

}  // namespace

table mixed_table(std::size_t rows, std::size_t width, trees::objective goal, unsigned seed) {
  std::mt19937 random(seed);
  const auto uniform = [&] { return static_cast<float>(random() % 100'000) / 50'000 - 1; };
  table made{.width = width};
  for (std::size_t i = 0; i < width; ++i) {
    trees::feature& added =
        made.features.emplace_back(trees::feature{std::to_string(i), i % 6 >= 4});
    while (added.is_categorical && added.categories.size() < (i % 6 == 4 ? 5 : 300))
      added.categories.push_back(std::to_string(added.categories.size()));
  }
  std::vector<std::size_t> chosen;
  while (chosen.size() < rows) {
    float signal = uniform();
    for (std::size_t i = 0; i < width; ++i) {
      const float x = uniform();
      const float kinds[] = {x,
                             std::round(3 * x),
                             random() % 3 == 0 ? NAN : x,
                             x > 0.7F ? x : 0,
                             random() % 9 == 0 ? NAN : static_cast<float>(random() % 5),
                             std::floor(x * x * 299)};
      made.cells.push_back(kinds[i % 6]);
      signal += std::isnan(kinds[i % 6]) ? 0.5F : std::sin(2 * kinds[i % 6]);
    }
    made.targets.push_back(target_for(goal, signal));
    made.weights.push_back(std::exp(2 * uniform()));
    if (trees::is_ranking(goal)) {
      made.queries.push_back(static_cast<std::int64_t>(random() % (rows / 40 + 1)) - 3);
      made.weights.back() = static_cast<float>(4 + made.queries.back() % 3);
    }
    chosen.push_back(random() % 10 == 0 ? random() % std::min<std::size_t>(made.size(), 20)
                                        : chosen.size());
  }
  return made.select(chosen);
}

twinfold::executor on_each_trainer::make_executor() {
  return GetParam() == twinfold::device::gpu ? twinfold::on_gpu()
                                             : twinfold::on_cpu(make_context());
}

trees::model on_each_trainer::train(const table& data, const trees::train_options& options) {
  const trees::train_result result = trees::train(data.arrays(), options, make_context());
  EXPECT_EQ(result.device, GetParam());
  return result.model;
}

std::vector<float> on_each_trainer::predict(const trees::model& trained, const table& data,
                                            trees::prediction kind, trees::round_range rounds) {
  const twinfold::executor on = make_executor();
  trees::prediction_request request{kind, rounds, data.base_margins};
  std::vector<float> results(data.size() * results_per_row(trained, request), NAN);
  if (!on.is_gpu()) {
    trees::predict(on, trained, data.rows().features, results, request);
    return results;
  }
  // The base margins and the poisoned results travel in the place of targets and weights.
  const trees::gpu_copy copy =
      trees::copy_to_gpu({data.rows().features, data.base_margins, results});
  const std::span on_device(const_cast<float*>(copy.rows.weights.data()), results.size());
  request.base_margins = copy.rows.targets;
  trees::predict(on, trained, copy.rows.features, on_device, request);
  trees::make_gpu_reader(on)->on_host(on_device, results);
  return results;
}

}  // namespace test
