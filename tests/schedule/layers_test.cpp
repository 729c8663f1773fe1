#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>

#include "schedule/exhaustive_cuts.hpp"
#include "schedule/layer_reference.hpp"
#include "schedule/reference.hpp"
#include "support/generators.hpp"
#include "twinfold/schedule/comparison.hpp"

namespace {

using test::any_from;
using testing::ElementsAre;
using testing::HasSubstr;
using twinfold::pipeline_plan;
using twinfold::plan_options;

constexpr std::int64_t enough_steps = 20'000'000;

double minimised(const pipeline_plan& plan) {
  return plan.options().minimize == twinfold::plan_objective::span ? plan.span() : plan.makespan();
}

plan_options any_small_model(int layers, int ranks, int microbatches) {
  std::mt19937 random(any_from(0, 1'000'000));
  return test::small_model(layers, ranks, microbatches, random);
}

/// Too many cuts to list. Quarters add up exactly.
plan_options any_large_model() {
  const auto time = [] { return any_from(0, 12) / 4.0; };
  const auto size = [](int most) { return static_cast<std::uint64_t>(any_from(0, most)); };
  plan_options options{.ranks = any_from(2, 4),
                       .microbatches = any_from(1, 8),
                       .effort = 0.001,
                       .stages_per_rank = any_from(1, 3)};
  std::uint64_t weights = 0;
  std::uint64_t activations = 0;
  for (const int count : {1, any_from(10, 16), any_from(1, 8), 1}) {
    const twinfold::layer_kind& kind = options.layers.emplace_back(twinfold::layer_kind{
        "layer", count, time(), time(), time(), size(40), size(50), size(12), size(30), size(9)});
    weights += count * kind.weights;
    activations += count * kind.activation;
  }
  options.memory = (weights + activations * any_from(0, 12) / 4) / options.ranks;
  if (any_from(0, 2) == 0) options.backward = twinfold::backward_mode::fused;
  if (any_from(0, 2) == 0) options.minimize = twinfold::plan_objective::span;
  if (options.ranks > 2 && any_from(0, 1) == 0)
    for (int link = any_from(0, 1); link < options.ranks; ++link)
      options.link_comm.push_back(time());
  return options;
}

/// 0 where a plan fits.
std::uint64_t memory_asked_for(const plan_options& options) {
  try {
    twinfold::plan(options);
    return 0;
  } catch (const twinfold::usage_error& fault) {
    return std::stoull(fault.remedy().substr(std::string_view("Give it at least ").size()));
  }
}

void assert_follows_definition(const pipeline_plan& plan) {
  const test::orders all = test::orders_of(plan);
  const auto expected =
      test::time_by_definition(test::costs_by_stage(plan), plan.stage_ranks(), all)
          .value_or(test::reference_timing{});
  RC_ASSERT(all == expected.timed);
  const std::vector<std::uint64_t> peaks = plan.peak_memory();
  RC_ASSERT(std::vector<double>(peaks.begin(), peaks.end()) == test::peaks_by_definition(plan));
  RC_ASSERT(std::ranges::max(peaks) <= plan.options().memory.value_or(0));
}

// The plain search tries every order, and so vouches for the other's shortcuts.
TEST(Layers, TheTwoExhaustiveSearchesAgree) {
  EXPECT_TRUE(rc::check([] {
    const int ranks = any_from(2, 3);
    const auto time = [] { return any_from(0, 8) / 2.0; };
    const int held = any_from(1, 3);
    plan_options costs{.ranks = ranks, .microbatches = 3, .comm = time() / 4};
    costs.minimize = static_cast<twinfold::plan_objective>(any_from(0, 1));
    plan_options layers = costs;
    costs.kept_for_weight = 0.5;
    costs.max_activations = held;
    layers.memory = 2 * held;
    layers.recompute = twinfold::recompute_mode::none;
    for (int s = 0; s < ranks; ++s)
      layers.layers.push_back({"layer", 1, costs.forward.emplace_back(time()),
                               costs.backward_input.emplace_back(time()),
                               costs.backward_weight.emplace_back(time()), 2, 1});
    RC_ASSERT(test::best_over_cuts(layers, 1e9, enough_steps).value_or(-1) ==
              test::best_by_exhaustion(costs, test::straight_placement(ranks), false));
  }));
}

TEST(Layers, TheSearchFindsTheOptimumOfSmallModels) {
  EXPECT_TRUE(rc::check([] {
    const int ranks = any_from(2, 3);
    plan_options options = any_small_model(any_from(ranks, 5), ranks, any_from(1, 3));
    options.effort = 0.2;
    const pipeline_plan found = twinfold::plan(options);
    assert_follows_definition(found);
    RC_ASSERT(test::best_over_cuts(options, minimised(found) + 1, enough_steps).value_or(-1) ==
              minimised(found));
  }));
}

TEST(Layers, NoBoundExceedsTheOptimum) {
  int tight = 0;
  int tried = 0;
  EXPECT_TRUE(rc::check([&] {
    const int ranks = any_from(2, 3);
    plan_options options = any_small_model(any_from(ranks, 6), ranks, any_from(1, 4));
    options.effort = 0;  // Or the plan itself would be the optimum, and would cap the bound.
    const pipeline_plan found = twinfold::plan(options);
    const double best = test::best_over_cuts(options, minimised(found), enough_steps).value_or(-1);
    RC_ASSERT(found.lower_bound() <= best + 1e-7);
    tight += found.lower_bound() >= 0.9 * best ? 1 : 0;
    ++tried;
  }));
  EXPECT_GT(tight, tried / 2);
}

TEST(Layers, TheLeastMemoryThatAnErrorNamesIsExactForSmallModels) {
  EXPECT_TRUE(rc::check([] {
    plan_options options = any_small_model(any_from(3, 6), any_from(1, 3), 2);
    const std::uint64_t least = test::least_memory_over_cuts(options);
    options.effort = 0;
    options.memory = least - 1;
    RC_ASSERT(memory_asked_for(options) == least);
    options.memory = least;
    RC_ASSERT(std::ranges::max(twinfold::plan(options).peak_memory()) == least);
  }));
}

TEST(Layers, TheSearchKeepsItsPromisesOnLargeModels) {
  EXPECT_TRUE(rc::check([] {
    plan_options options = any_large_model();
    options.memory = std::max(options.memory.value_or(0), memory_asked_for(options));
    const auto [found, rows] = twinfold::compare_plans(options);
    assert_follows_definition(found);
    RC_ASSERT(found.lower_bound() <= minimised(found));
    for (const twinfold::compared_plan& row : rows)
      if (row.fits)
        RC_ASSERT(minimised(found) <=
                  (options.minimize == twinfold::plan_objective::span ? row.span : row.makespan));

    const std::string json = found.to_string(twinfold::plan_format::json);
    const pipeline_plan read = twinfold::check_plan(twinfold::source::memory(json));
    RC_ASSERT(test::orders_of(read) == test::orders_of(found));
    RC_ASSERT(read.peak_memory() == found.peak_memory());
  }));
}

plan_options with_heavy_head(std::uint64_t memory) {
  return {.ranks = 4,
          .microbatches = 8,
          .comm = 0.1,
          .effort = 0.02,
          .layers = {{"block", 21, 1, 1.2, 0.8, 100, 70, 10, 200}, {"head", 1, 4, 4, 4, 300}},
          .memory = memory};
}

TEST(Layers, GivesOnePlanOnAnyNumberOfThreads) {
  for (const std::uint64_t memory : {2000, 5000}) {
    const auto on = [&](unsigned threads) {
      return twinfold::plan(with_heavy_head(memory), twinfold::context({.threads = threads}))
          .to_string(twinfold::plan_format::json);
    };
    EXPECT_EQ(on(1), on(2));
    EXPECT_EQ(on(1), on(7));
  }
}

TEST(Layers, RecomputesOnlyWhereMemoryIsShort) {
  const auto recomputed = [](std::uint64_t memory) {
    return std::ranges::count(twinfold::plan(with_heavy_head(memory)).recompute(), true);
  };
  EXPECT_GT(recomputed(1800), 0);
  EXPECT_EQ(recomputed(50'000), 0);
}

TEST(Layers, CountsAFixedCutInBytes) {
  plan_options options{.ranks = 2,
                       .microbatches = 3,
                       .schedule = "1f1b",
                       .layers = {{"block", 4, 1, 2, 3, 100, 60, 10, 1000, 7}},
                       .cut = {3, 1}};
  const pipeline_plan kept = twinfold::plan(options);
  EXPECT_THAT(kept.peak_memory(), ElementsAre(3000 + 7 + 2 * 300, 1000 + 7 + 100));
  EXPECT_EQ(kept.makespan(), 3 * 18 + 6 - 3);

  // Two microbatches' inputs, and one layer rebuilt in place of its input.
  options.recompute_by_stage = {true, false};
  const pipeline_plan rebuilt = twinfold::plan(options);
  EXPECT_EQ(rebuilt.peak_memory()[0], 3000 + 7 + 2 * 30 + 100 - 10);
  EXPECT_EQ(rebuilt.makespan(), 3 * 21 + 6 - 3);
}

TEST(Layers, CountsTheFirstStagesBackwardWherePyTorchRunsIt) {
  const auto checked = [](twinfold::plan_trainer trainer, bool recomputes) {
    return twinfold::check_plan(
        twinfold::source::memory("0F0,0I0,0F1,0W0,0I1,0W1\n1F0,1I0,1W0,1F1,1I1,1W1\n"),
        {.layers = {{"block", 3, 1, 2, 3, 100, 20, 10}},
         .cut = {2, 1},
         .recompute_by_stage = {recomputes, false},
         .trainer = trainer});
  };
  EXPECT_THAT(checked(twinfold::plan_trainer::any, false).peak_memory(),
              ElementsAre(40 + 200, 100));
  const pipeline_plan kept = checked(twinfold::plan_trainer::pytorch, false);
  EXPECT_THAT(kept.peak_memory(), ElementsAre(2 * 200, 100));
  const std::vector<twinfold::plan_op> ops(kept.ops(0).begin(), kept.ops(0).end());
  EXPECT_EQ(ops[1].end - ops[1].start, 0);
  EXPECT_EQ(ops[3].end - ops[3].start, 2 * (2 + 3));
  // Two microbatches' inputs, and one layer rebuilt in place of its input.
  EXPECT_EQ(checked(twinfold::plan_trainer::pytorch, true).peak_memory()[0], 2 * 20 + 100 - 10);
}

// A plan for PyTorch is one of all plans, with a whole backward in the place of each first W.
TEST(Layers, APlanForPyTorchFitsAndNeverBeatsTheOptimum) {
  EXPECT_TRUE(rc::check([] {
    const int ranks = any_from(2, 3);
    plan_options options = any_small_model(any_from(ranks, 5), ranks, any_from(1, 3));
    options.effort = 0.01;
    options.trainer = twinfold::plan_trainer::pytorch;
    const pipeline_plan found = twinfold::plan(options);
    RC_ASSERT(std::ranges::max(found.peak_memory()) <= options.memory.value_or(0));
    RC_ASSERT(found.lower_bound() <= minimised(found));
    RC_ASSERT(test::best_over_cuts(options, minimised(found) + 1, enough_steps).value_or(1e9) <=
              minimised(found));
    const std::string json = found.to_string(twinfold::plan_format::json);
    RC_ASSERT(twinfold::check_plan(twinfold::source::memory(json)).peak_memory() ==
              found.peak_memory());
  }));
}

TEST(Layers, ReadsATableHoweverItIsSpelled) {
  const std::vector<twinfold::layer_kind> expected = {
      {"embedding", 1, 0.5, 0, 1e-3, 0, 0, 0, 3ULL << 29},
      {"block", 12, 2, 3, 4, 4096, 2048, 100, 0}};
  for (const char* text :
       {"name,count,forward,backward_input,backward_weight,activation,kept,input,weights\n"
        "embedding,,0.5,0,1e-3,0,,,1.5G\nblock,12,2,3,4,4K,2048,100,0G\n",
        "Weights;Name;Forward;Backward input;Backward-weight;Activation;Count;Kept;Input;Notes\r\n"
        "1,5 GiB;embedding;0,5;0;0,001;0;1;0;0;big\r\n0;block;2;3;4;4 KB;12;2k;100;\r\n"})
    EXPECT_EQ(twinfold::read_layers(twinfold::source::memory(text)), expected);
}

TEST(Layers, NamesTheFaultInATable) {
  const std::string header = "name,count,forward,backward_input,backward_weight,activation\n";
  const std::pair<std::string, const char*> cases[] = {
      {header + "a,1,1,1,1,1\nb,1,fast,1,1,1\n",
       "t.csv:3:5: column \"forward\" holds \"fast\": that is no time"},
      {header + "a,1,1,-1,1,1\n", "\"-1\": that is no time"},
      {header + "a,1,1,1,,1\n", "that is no time"},
      {header + "a,0,1,1,1,1\n", "\"0\": that is no count"},
      {header + "a,1.5,1,1,1,1\n", "\"1.5\": that is no count"},
      {header + "a,1024,1,1,1,1T\n", "no complaint"},
      {header + "a,1025,1,1,1,1\n", "\"1025\": that is no count"},
      {header + "a,1,1,1,1,1025G\n", "\"1025G\": that is no size"},
      {header + "a,1,1,1,1,0X\n", "\"0X\": that is no size"},
      {header + "a,1,1,1,1,1\nTotal,1,1,1,1,1\n", "this row is a total"},
      {header + "a,1,1,1,1,1\n#b,1,1,1,1,1\n",
       "t.csv:3:1: column \"name\" holds \"#b\": this row may"},
      {header + "a,1,1,1,1,1\nb,1,1,1\n", "is missing\n  Save it as UTF-8 with commas"},
      {"forward;backward_input;backward_weight;activation\n1.250;1;1;1\n", "mark\n  Save it as"},
      {"params," + header + "9,a,1,1,1,1,1\n", "a column \"params\", but no \"weights\""},
      {"params,weights," + header + "9,9,a,1,1,1,1,1\n", "no complaint"},
      {"n,forward,backward_input,backward_weight,activation\n9,1,1,1,1\n", "but no \"count\""},
      {header, "it has no layers"},
      {"name,forward,backward_input,backward_weight\na,1,1,1\n", "no column \"activation\""},
      {"weight," + header + "9,a,1,1,1,1,1\n", "a column \"weight\", but no \"weights\""},
  };
  for (const auto& [text, message] : cases) {
    std::string said = "no complaint";
    try {
      twinfold::read_layers(twinfold::source::memory(text, "t.csv"));
    } catch (const twinfold::input_error& fault) {
      said = fault.what();
    }
    EXPECT_THAT(said, HasSubstr(message));
  }
}

}  // namespace
