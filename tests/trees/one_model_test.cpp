// Every option gives one model, whatever the device, the threads, the ranks and the form of the
// rows.
#include <cmath>
#include <numeric>
#include <random>

#include "cluster/thread_ranks.hpp"
#include "trees/model/model_body.hpp"
#include "trees/support.hpp"

namespace {

using namespace twinfold;
using namespace twinfold::trees;
using test::table;

class OneModel : public test::on_each_trainer {
 protected:
  struct outcome {
    std::string model;
    std::vector<double> metrics;
    bool operator==(const outcome&) const = default;
  };

  static outcome run(const table& data, train_options options, const context& ctx,
                     bool is_sparse = false) {
    const test::sparse_table sparse(data);
    training_arrays arrays = data.arrays();
    if (is_sparse) arrays.training.sparse_features = sparse.view();
    arrays.validation = arrays.training;
    outcome found;
    options.on_round = [&](const round_report& report) {
      EXPECT_EQ(report.training_loss, report.validation_loss)
          << "the device's margins are the model's";
      found.metrics.push_back(report.training_loss);
      for (const metric_value& each : report.metrics) found.metrics.push_back(each.value);
    };
    found.model = trees::train(arrays, options, ctx).model.to_json();
    return found;
  }

  static void expect_one(const table& data, train_options options) {
    options.rounds = 3;
    const outcome expected = run(data, options, context({.device = device::cpu, .threads = 1}));
    EXPECT_GT(body_of(model::load(source::memory(expected.model))).trees.back().nodes.size(), 6);
    std::vector<std::size_t> order(data.size());
    std::iota(order.begin(), order.end(), 0);
    std::shuffle(order.begin(), order.end(), std::mt19937(5));
    EXPECT_TRUE(run(data.select(order), options, make_context()) == expected) << "shuffled";
    EXPECT_TRUE(run(data, options, make_context(), true) == expected) << "sparse";

    options.histogram_memory = 300'000;
    test::on_ranks(3, [&](communicator& ranks) {
      const std::size_t starts[] = {0, 0, order.size() / 3, order.size()};
      const table own = data.select(
          {order.data() + starts[ranks.rank()], order.data() + starts[ranks.rank() + 1]});
      train_options shared = options;
      shared.ranks = &ranks;
      const context ctx({.device = GetParam(), .threads = 1});
      EXPECT_TRUE(run(own, shared, ctx, ranks.rank() == 1) == expected) << "on ranks";
    });
  }
};
TEST_ON_EACH_TRAINER(OneModel);

TEST_P(OneModel, ForEachObjective) {
  for (const objective_names& each : all_objectives) {
    SCOPED_TRACE(each.ours);
    train_options options{
        .objective = each.goal, .max_depth = 4, .subsample = 0.8, .quantile_alpha = {0.1, 0.5}};
    if (is_classifier(each.goal)) options.eval_metrics = {"auc", "aucpr", "error"};
    if (is_ranking(each.goal)) options.eval_metrics = {"ndcg@5"};
    expect_one(test::mixed_table(1200, 7, each.goal), options);
  }
}

TEST_P(OneModel, ForEachWayToGrow) {
  const table data = test::mixed_table(2500, 13, objective::squared);
  const train_options ways[] = {
      {.max_depth = 0, .max_leaves = 40, .grow_policy = grow_policy::lossguide},
      {.objective = objective::absolute, .max_leaves = 21, .monotone_constraints = {1, 0, -1}},
      {.column_sample = 0.8, .colsample_bylevel = 0.7, .colsample_bynode = 0.6},
      {.bins = 257, .l1 = 2, .max_delta_step = 0.5, .monotone_constraints = {1, -1, 1}},
      {.bins = 1500, .subsample = 0.5, .max_cat_threshold = 1},
      {.max_cat_to_onehot = 6},
      {.max_cat_to_onehot = 1000}};
  for (const train_options& options : ways) {
    SCOPED_TRACE(&options - ways);
    expect_one(data, options);
  }
}

TEST_P(OneModel, ForDrawnPairsAndBaseMargins) {
  table data = test::mixed_table(1200, 7, objective::rank_ndcg);
  for (std::size_t row = 0; row < data.size(); ++row)
    data.base_margins.push_back(static_cast<float>(row % 3));
  expect_one(data, {.subsample = 0.7,
                    .lambdarank_pair_method = pair_method::mean,
                    .lambdarank_num_pair_per_sample = 3});
}

TEST_P(OneModel, WithTheLargestFloats) {
  constexpr float largest = std::numeric_limits<float>::max();
  const float extremes[] = {NAN, largest, -largest};
  table data = test::mixed_table(2500, 2, objective::squared);
  for (std::size_t row = 0; row < 1000; ++row) {
    data.cells[2 * row + row % 2] = extremes[row % 3];
    data.targets[row] += static_cast<float>(row % 3 == 0 ? 9 : 0);
  }
  for (const unsigned bins : {256, 1000})
    for (const int direction : {0, 1, -1})
      expect_one(data,
                 {.bins = bins, .subsample = 0.5, .monotone_constraints = {direction, -direction}});
}

// The sizes lie on both sides of a sum's running parts, of the top rows and of a thread's share.
TEST_P(OneModel, ForQueriesOfAnySize) {
  for (const objective goal :
       {objective::rank_ndcg, objective::rank_map, objective::rank_pairwise}) {
    table data = test::mixed_table(3000, 5, goal);
    data.weights.clear();
    data.queries.clear();
    for (const int size : {1, 2, 8, 9, 10, 31, 32, 33, 2100, 1, 257, 516})
      data.queries.insert(data.queries.end(), size, std::ssize(data.queries));
    for (const pair_method method : {pair_method::topk, pair_method::mean}) {
      SCOPED_TRACE(name_of(goal));
      expect_one(data, {.objective = goal, .max_depth = 3, .lambdarank_pair_method = method});
    }
  }
}

// The last table's nodes are built in pieces, but for its sparse blocks, which are too large.
TEST_P(OneModel, OnBothSidesOfAByteAndOfABlock) {
  for (const auto& [rows, categories, bins] :
       {std::tuple{3000, 255U, 255U}, {3000, 256U, 256U}, {24'000, 9000U, 65'535U}}) {
    SCOPED_TRACE(categories);
    std::mt19937 random(1);
    table data{.width = bins > 256 ? 40U : 2U};
    data.features.resize(data.width);
    data.features[0].is_categorical = true;
    for (unsigned i = 0; i < categories; ++i)
      data.features[0].categories.push_back(std::to_string(i));
    for (int row = 0; row < rows; ++row) {
      data.cells.push_back(row % 50 == 0 ? NAN : static_cast<float>(random() % categories));
      for (std::size_t i = 1; i < data.width; ++i)
        data.cells.push_back(random() % (i + 1) == 0 || random() % 2 == 0
                                 ? static_cast<float>(random() % 99'991)
                                 : NAN);
      data.targets.push_back(static_cast<float>(random() % 7));
    }
    expect_one(data, {.max_depth = 3, .bins = bins, .max_cat_threshold = 9});
  }
}

TEST_P(OneModel, InOneTrainingOrTwo) {
  for (const objective goal : {objective::softmax, objective::quantile, objective::rank_pairwise}) {
    const table data = test::mixed_table(900, 6, goal);
    train_options options{
        .objective = goal, .rounds = 4, .subsample = 0.8, .colsample_bynode = 0.7};
    const std::string expected = train(data, options).to_json();
    options.rounds = 2;
    options.initial_model = model::load(source::memory(train(data, options).to_json()));
    EXPECT_TRUE(train(data, options).to_json() == expected) << name_of(goal);
  }
}

}  // namespace
