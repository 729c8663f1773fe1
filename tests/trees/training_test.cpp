#include <gmock/gmock.h>

#include <cmath>
#include <numeric>
#include <random>

#include "cluster/thread_ranks.hpp"
#include "trees/support.hpp"

namespace {

using namespace twinfold;
using namespace twinfold::trees;
using test::message_of;
using test::table;
using testing::HasSubstr;

using Training = test::on_each_trainer;
TEST_ON_EACH_TRAINER(Training);

std::string plain_run(const table& data, const train_options& options) {
  return train(data.arrays(), options, context({.device = device::cpu, .threads = 1}))
      .model.to_json();
}

std::vector<std::size_t> shuffled_numbers(std::size_t count) {
  std::vector<std::size_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  std::shuffle(numbers.begin(), numbers.end(), std::mt19937(5));
  return numbers;
}

TEST_P(Training, GivesOneFileForAnyThreadsOrderOrMemory) {
  for (const auto& [goal, rows, width, depth] : {std::tuple{objective::squared, 20'000, 7, 14U},
                                                 {objective::logistic, 3000, 70, 5U},
                                                 {objective::softmax, 2500, 6, 6U},
                                                 {objective::poisson, 2500, 33, 4U}}) {
    SCOPED_TRACE(name_of(goal));
    table data = test::mixed_table(rows, width, goal);
    if (goal == objective::squared) data.weights.clear();
    train_options options{.objective = goal, .rounds = 3, .max_depth = depth};
    if (goal != objective::squared) options.subsample = options.column_sample = 0.7;
    const std::string expected = plain_run(data, options);
    const model trained = train(data.select(shuffled_numbers(data.size())), options);
    EXPECT_TRUE(trained.to_json() == expected);
    options.histogram_memory = std::size_t{goal == objective::squared ? 9U : 0U} * width * 4096;
    EXPECT_TRUE(train(data, options).to_json() == expected);

    std::vector<float> on_host(data.size() * trained.outputs());
    trees::predict(on_cpu(), model::load(source::memory(expected)), data.rows().features, on_host);
    EXPECT_TRUE(predict(trained, data) == on_host);
  }
}

// Rank r gets rows in proportion to r, so the first has none. With the GPU, the even ranks still
// use the CPU.
TEST_P(Training, GivesOneFileForAnyRanks) {
  const table data = test::mixed_table(1500, 6, objective::softmax);
  const train_options options{.objective = objective::softmax,
                              .rounds = 2,
                              .max_depth = 4,
                              .subsample = 0.8,
                              .histogram_memory = 5 * 6 * 4096};
  const std::string expected = plain_run(data, options);
  const std::vector<std::size_t> order = shuffled_numbers(data.size());
  for (std::size_t count = 2; count <= 7; ++count)
    test::on_ranks(count, [&](communicator& ranks) {
      const auto start = [&](std::size_t r) {
        return order.data() + order.size() * (r * (r - 1)) / (count * (count - 1));
      };
      const table own = data.select({start(ranks.rank()), start(ranks.rank() + 1)});
      train_options shared = options;
      shared.ranks = &ranks;
      const bool is_on_cpu = count % 2 == 1 && ranks.rank() % 2 == 0;
      const context ctx({.device = is_on_cpu ? device::cpu : GetParam(), .threads = 1});
      EXPECT_TRUE(trees::train(own.arrays(), shared, ctx).model.to_json() == expected) << count;
    });
}

TEST_P(Training, PredictsAlikeAtAnyWidth) {
  for (const std::size_t width : {49, 700, 11'300}) {
    table data = test::mixed_table(37, 4, objective::softmax);
    const table narrow = std::exchange(data, {width, std::vector<float>(37 * width), data.targets});
    for (std::size_t i = 0; i < narrow.cells.size(); ++i)
      data.cells[(i / 4 + 1) * width - 4 + i % 4] = narrow.cells[i];
    const train_options options{
        .objective = objective::softmax, .rounds = width < 1000 ? 50U : 1U, .max_depth = 2};
    const table plain{4, narrow.cells, narrow.targets};
    EXPECT_TRUE(predict(train(data, options), data) == predict(train(plain, options), plain))
        << width;
  }
}

/// Ten steps along one feature.
table staircase(float unit) {
  table made;
  for (int row = 0; row < 2000; ++row) {
    made.cells.push_back(static_cast<float>(row % 10));
    made.targets.push_back(made.cells.back() * unit);
  }
  return made;
}

void expect_steps(const std::vector<float>& predicted, float unit, double tolerance) {
  for (int row = 0; row < 10; ++row) EXPECT_NEAR(predicted[row] / unit, row, tolerance) << unit;
}

TEST_P(Training, KeepsItsAccuracyAtAnyScale) {
  const train_options options{.rounds = 25, .learning_rate = 0.5, .subsample = 0.5};
  for (const float unit : {1e-30F, 1.0F, 1e30F})
    expect_steps(predict(train(staircase(unit), options), staircase(unit)), unit, 1e-4);
}

TEST_P(Training, KeepsItsAccuracyBesideAnOutlierOrAHeavyRow) {
  table data = staircase(1);
  data.cells.push_back(10);
  data.targets.push_back(1e10F);
  expect_steps(predict(train(data, {.rounds = 80, .learning_rate = 0.5}), data), 1, 1e-3);
  data.targets.back() = 10;
  data.weights.assign(data.size(), 1);
  data.weights.back() = 1e9F;
  expect_steps(predict(train(data, {.rounds = 30, .learning_rate = 0.5}), data), 1, 1e-3);
}

TEST_P(Training, StopsEarlyAndKeepsTheBestRound) {
  const table data = test::mixed_table(400, 6, objective::squared);
  const table held = test::mixed_table(400, 6, objective::squared, 2);
  std::vector<double> losses;
  training_arrays arrays = data.arrays();
  arrays.validation = held.rows();
  train_options options{.learning_rate = 0.5, .early_stopping = 3, .report_every = 1};
  options.on_round = [&](const round_report& r) {
    losses.push_back(r.validation_loss.value_or(-1));
  };
  const train_result result = trees::train(arrays, options, make_context());
  ASSERT_EQ(losses.size(), result.rounds + 3);
  EXPECT_EQ(std::ranges::min_element(losses) - losses.begin() + 1, result.rounds);
  EXPECT_EQ(result.model.to_json(),
            plain_run(data, {.rounds = result.rounds, .learning_rate = 0.5}));

  const std::vector<float> predicted = predict(result.model, held);
  double squares = 0;
  for (std::size_t row = 0; row < held.size(); ++row)
    squares += held.weights[row] * std::pow(predicted[row] - held.targets[row], 2);
  EXPECT_NEAR(losses[result.rounds - 1],
              std::sqrt(squares / std::accumulate(held.weights.begin(), held.weights.end(), 0.0)),
              1e-6);
}

TEST_P(Training, NamesWhatIsWrongWithArrays) {
  const std::vector<feature> coded = {{"", true, {"a", "b"}}};
  const std::tuple<table, objective, const char*> cases[] = {
      {{1, {1, 2}, {1, NAN}}, objective::squared, "row at index 1 has the target nan"},
      {{1, {1, 2}, {INFINITY, 1}}, objective::squared, "row at index 0 has the target inf"},
      {{1, {1, 2}, {1, -1}}, objective::poisson, "has the target -1"},
      {{1, {1, 2}, {0, 2}}, objective::logistic, "from 0 to 1"},
      {{1, {1, 2}, {0, 1.5}}, objective::softmax, "has the target 1.5"},
      {{1, {1, 2}, {1, 1}}, objective::logistic, "of the class \"1\""},
      {{1, {1, 2}, {0, 2}, {1, 0}}, objective::softmax, "of the class \"0\""},
      {{1, {1, 2}, {1, 2}, {1, -3}}, objective::squared, "has the weight -3"},
      {{1, {1, 2}, {1, 2}, {0, 0}}, objective::squared, "no training row with a weight"},
      {{1, {}, {}}, objective::squared, "there is no training row\n"},
      {{2, {1, 2, 3, -INFINITY}, {1, 2}}, objective::squared, "the feature -inf at index 1"},
      {{1, {0, 2}, {1, 2}, {}, coded}, objective::squared, "has the feature 2"},
      {{1, {1, 2}, {3e38F, -3e38F}, {9, 9}}, objective::squared, "outgrown"},
      {{1, {1, 2}, {1, 2}, {1}}, objective::squared, "2 targets and 1 weight"},
      {{2, {1, 2}, {1}, {}, {{"x"}, {"x"}}}, objective::squared, "share the name \"x\""}};
  for (const auto& each : cases)
    EXPECT_THAT(message_of<error>([&] { train(get<0>(each), {.objective = get<1>(each)}); }),
                HasSubstr(get<2>(each)));

  const model trained = train(staircase(1), {.rounds = 1});
  EXPECT_THAT(message_of<usage_error>([&] {
                predict(trained, {2, {1, 2}, {0}});
              }),
              HasSubstr("the rows have 2 features, but the model has 1"));
}

TEST_P(Training, KeepsWithinTheGpuMemoryOfItsOwnContext) {
  const table data = test::mixed_table(20'000, 7, objective::squared);
  const train_options options{.objective = objective::squared, .rounds = 2};
  const auto train_within = [&](std::size_t limit) {
    return trees::train(data.arrays(), options,
                        context({.device = GetParam(), .gpu_memory = limit}))
        .model.to_json();
  };
  const std::string expected = plain_run(data, options);
  constexpr std::size_t less_than_the_rows = 64 << 10;
  if (GetParam() == device::gpu)
    EXPECT_THAT(message_of<device_error>([&] { train_within(less_than_the_rows); }),
                HasSubstr("--gpu-memory"));
  else
    EXPECT_TRUE(train_within(less_than_the_rows) == expected);
  EXPECT_TRUE(train_within(1 << 30) == expected);
  EXPECT_TRUE(train_within(0) == expected);
}

TEST(TrainingOnTheCpu, GivesOneFileForAnyInstructionSet) {
  for (const objective goal : {objective::logistic, objective::poisson, objective::softmax,
                               objective::huber, objective::rank_ndcg, objective::rank_map}) {
    const table data = test::mixed_table(700, 6, goal);
    const train_options options{.objective = goal, .rounds = 3, .max_depth = 4};
    const std::string expected = plain_run(data, options);
    test::for_each_instruction_set([&] { EXPECT_TRUE(plain_run(data, options) == expected); });
  }
}

TEST(TrainingOnRanks, FailsOnAllForTheFaultOfOne) {
  test::on_ranks(3, [](communicator& ranks) {
    const table own{1, {1, 2}, {1, ranks.rank() == 2 ? NAN : 2}};
    EXPECT_THAT(message_of([&] { train(own.arrays(), {.ranks = &ranks}); }),
                HasSubstr("row at index 1 of rank 2 has the target nan"));
    const train_options options{.seed = ranks.rank() / 2, .ranks = &ranks};
    EXPECT_THAT(message_of<usage_error>([&] { train(own.arrays(), options); }),
                HasSubstr("ranks 0 and 2 differ in their options"));
  });
}

}  // namespace
