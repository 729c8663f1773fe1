#include <gtest/gtest.h>

#include <algorithm>
#include <stdexcept>

#include "schedule/model/simulator.hpp"
#include "schedule/reference.hpp"
#include "schedule/search/lower_bound.hpp"
#include "schedule/search/starts.hpp"
#include "support/generators.hpp"
#include "twinfold/schedule/comparison.hpp"

namespace {

using test::any_from;
using twinfold::pipeline_plan;
using twinfold::placement;
using twinfold::plan_format;
using twinfold::plan_objective;
using twinfold::plan_options;

constexpr double margin = 1e-7;

/// Quarters add up exactly, and often tie. With `listed_stages`, each stage has its own costs.
plan_options any_options(int ranks, int microbatches, int listed_stages = 1) {
  const auto costs = [&] {
    std::vector<double> values(listed_stages);
    for (double& value : values) value = any_from(0, 12) / 4.0;
    return values;
  };
  return {.ranks = ranks,
          .microbatches = microbatches,
          .forward = costs(),
          .backward_input = costs(),
          .backward_weight = costs(),
          .comm = any_from(0, 1) * any_from(0, 6) / 4.0,
          .kept_for_weight = std::min(1.0, any_from(0, 6) / 4.0),
          .max_activations = any_from(4, 4 * std::min(microbatches, 2 * ranks)) / 4.0,
          .minimize = any_from(0, 1) == 0 ? plan_objective::makespan : plan_objective::span};
}

plan_options any_options_for(const std::vector<int>& stage_ranks, int microbatches) {
  return any_options(std::ranges::max(stage_ranks) + 1, microbatches,
                     any_from(0, 1) == 0 ? 1 : static_cast<int>(stage_ranks.size()));
}

double value_of(const pipeline_plan& plan) {
  return plan.options().minimize == plan_objective::span ? plan.span() : plan.makespan();
}

void assert_timed_by_definition(const pipeline_plan& plan) {
  const test::orders all = test::orders_of(plan);
  const test::reference_timing expected =
      test::time_by_definition(plan.options(), plan.stage_ranks(), all)
          .value_or(test::reference_timing{});
  RC_ASSERT(all == expected.timed);
  RC_ASSERT(plan.makespan() == expected.makespan);
  RC_ASSERT(plan.span() == expected.span);
  RC_ASSERT(plan.peak_activations() == expected.peaks);
}

struct small_case {
  std::vector<int> stage_ranks;
  int microbatches;
  bool any_order;
};

TEST(LowerBound, NeverExceedsTheOptimum) {
  const std::vector<small_case> cases = {
      {{0, 1}, 2, true},        {{0, 1, 2}, 2, true},     {{0, 1, 0}, 2, true},
      {{1, 0, 0}, 2, true},     {{0, 1}, 5, false},       {{0, 1, 2}, 3, false},
      {{0, 1, 1, 0}, 2, false}, {{0, 1, 0, 1}, 2, false}, {{0, 1, 0}, 3, false}};
  int tight = 0;
  int tried = 0;
  EXPECT_TRUE(rc::check([&] {
    const small_case& c = cases[any_from<std::size_t>(0, cases.size() - 1)];
    const plan_options options = any_options_for(c.stage_ranks, c.microbatches);
    const double best = test::best_by_exhaustion(options, c.stage_ranks, c.any_order);
    const double bound =
        twinfold::detail::lower_bound({options, c.stage_ranks}, options.max_activations.value_or(0),
                                      options.minimize.value_or(plan_objective::makespan));
    RC_ASSERT(bound <= best + margin);
    tight += bound >= best - margin ? 1 : 0;
    ++tried;
  }));
  EXPECT_GT(tight, tried / 2);
}

TEST(Search, FindsTheOptimumOfSmallCases) {
  const std::vector<small_case> cases = {{{0, 1}, 3, false},       {{0, 1}, 5, false},
                                         {{0, 1, 2}, 3, false},    {{0, 1, 2, 3}, 2, false},
                                         {{0, 1, 1, 0}, 2, false}, {{0, 0}, 2, false}};
  EXPECT_TRUE(rc::check([&] {
    const small_case& c = cases[any_from<std::size_t>(0, cases.size() - 1)];
    plan_options options = any_options_for(c.stage_ranks, c.microbatches);
    options.placement = c.stage_ranks.back() == 0 ? placement::v : placement::straight;
    const double best = test::best_by_exhaustion(options, c.stage_ranks, c.any_order);
    RC_ASSERT(value_of(twinfold::plan(options)) == best);
  }));
}

TEST(Search, KeepsItsPromisesAtAnySize) {
  EXPECT_TRUE(rc::check([] {
    const int ranks = any_from(1, 9);
    const int kind = any_from(0, 4);  // Three placements with single costs, and two with lists.
    plan_options options = any_options(ranks, any_from(1, 14), kind < 3 ? 1 : (kind - 2) * ranks);
    options.placement = kind < 3 ? static_cast<placement>(kind) : placement::any;
    options.effort = any_from(0, 1) * 0.004;
    const twinfold::plan_comparison comparison = twinfold::compare_plans(options);
    const pipeline_plan& found = comparison.searched;

    assert_timed_by_definition(found);
    RC_ASSERT(std::ranges::max(found.peak_activations()) <= options.max_activations.value_or(0));
    RC_ASSERT(found.lower_bound() <= value_of(found));
    if (options.placement == placement::straight || (kind == 3 && ranks > 1))
      RC_ASSERT(found.stage_ranks() == test::straight_placement(ranks));
    if (options.placement == placement::v || kind == 4)
      RC_ASSERT(found.stage_ranks() == test::v_placement(ranks));
    for (const twinfold::compared_plan& row : comparison.rows)
      if (row.fits)
        RC_ASSERT(value_of(found) <=
                  (options.minimize == plan_objective::span ? row.span : row.makespan));
  }));
}

TEST(Search, KeepsItsPromisesWithMoreStagesAndWholeBackwards) {
  EXPECT_TRUE(rc::check([] {
    const int ranks = any_from(3, 6);
    plan_options options = any_options(ranks, any_from(1, 12));
    options.stages_per_rank = 1 << any_from(0, 2);  // So that a stage's costs are exact.
    options.backward = static_cast<twinfold::backward_mode>(any_from(0, 1));
    options.effort = any_from(0, 1) * 0.002;
    for (int link = any_from(0, 1); link < ranks; ++link)
      options.link_comm.push_back(any_from(0, 4) / 4.0);
    const auto [found, rows] = twinfold::compare_plans(options);

    assert_timed_by_definition(found);
    RC_ASSERT(std::ssize(found.stage_ranks()) == ranks * options.stages_per_rank);
    RC_ASSERT(std::ranges::max(found.peak_activations()) <= options.max_activations.value_or(0));
    if (options.backward == twinfold::backward_mode::fused)
      RC_ASSERT(std::ssize(found.ops(0)) == 2 * options.stages_per_rank * options.microbatches);
    for (const twinfold::compared_plan& row : rows)
      if (row.fits)
        RC_ASSERT(value_of(found) <=
                  (options.minimize == plan_objective::span ? row.span : row.makespan));
  }));
}

TEST(Search, SaysWhatItsOptimumIsAmong) {
  plan_options options{.ranks = 8,
                       .microbatches = 16,
                       .backward_input = {2},
                       .backward_weight = {0},
                       .max_activations = 9.75,
                       .effort = 0.01};
  EXPECT_EQ(twinfold::plan(options).bound_range(),
            "straight and V plans and the interleaved schedule, in this memory");
  options.stages_per_rank = 4;
  const pipeline_plan deeper = twinfold::plan(options);
  EXPECT_LE(deeper.makespan(), 16 * 3 + 7 * 3 / 4.0);  // Megatron's, with four stages a rank.
  EXPECT_EQ(deeper.bound_range(), "looped and zigzag plans of 4 stages a rank, in this memory");
}

// The search would hide a bad start, unless that start happened to win.
TEST(Search, EveryStartIsValidAndFits) {
  using namespace twinfold::detail;
  EXPECT_TRUE(rc::check([] {
    const int ranks = any_from(1, 12);
    const auto stage_ranks =
        any_from(0, 1) == 0 ? test::straight_placement(ranks) : test::v_placement(ranks);
    const plan_options options = any_options_for(stage_ranks, any_from(1, 30));
    const double limit = options.max_activations.value_or(0);
    const search_space space({options, stage_ranks}, limit, plan_objective::makespan);
    random_numbers random(any_from(0, 1000));
    for (int i = 0; i < 4; ++i) {
      const timed_orders timed = simulate(space.model, {space.to_ops(random_start(space, random))});
      RC_ASSERT(timed.highest_peak() <= limit);
      RC_ASSERT(timed.makespan >= space.bound - margin);
    }
  }));
}

TEST(Simulator, TimesNamedSchedulesByTheDefinitionAndReadsThemBack) {
  EXPECT_TRUE(rc::check([] {
    const int ranks = any_from(1, 7);
    plan_options options = any_options(ranks, any_from(1, 2 * ranks));
    options.max_activations.reset();
    plan_options named = options;
    named.schedule = *rc::gen::elementOf(twinfold::named_schedules());
    if (named.schedule == "dualpipev") options.microbatches = named.microbatches += 2 * ranks - 1;
    const pipeline_plan made = twinfold::plan(named);
    assert_timed_by_definition(made);
    RC_ASSERT(made.lower_bound() <= value_of(made));

    const std::string json = made.to_string(plan_format::json);
    const std::string csv = made.to_string(plan_format::torch);
    for (const pipeline_plan& read :
         {twinfold::check_plan(twinfold::source::memory(json)),
          twinfold::check_plan(twinfold::source::memory(csv), options)}) {
      RC_ASSERT(test::orders_of(read) == test::orders_of(made));
      RC_ASSERT(read.lower_bound() == made.lower_bound());
    }
  }));
}

/// Its bound cannot be reached, so all the effort is spent.
plan_options hard_case(double effort) {
  return {.ranks = 6,
          .microbatches = 14,
          .forward = {1.1},
          .backward_input = {1.3},
          .backward_weight = {0.7},
          .comm = 0.1,
          .max_activations = 2.5,
          .effort = effort};
}

TEST(Search, GivesOnePlanOnAnyNumberOfThreads) {
  plan_options reaches_bound = hard_case(0.05);
  reaches_bound.max_activations = 4;
  for (const plan_options& options : {hard_case(0.05), reaches_bound}) {
    const pipeline_plan alone = twinfold::plan(options, twinfold::context({.threads = 1}));
    for (const unsigned threads : {2U, 7U})
      EXPECT_EQ(test::orders_of(twinfold::plan(options, twinfold::context({.threads = threads}))),
                test::orders_of(alone));
  }
  EXPECT_EQ(twinfold::plan(reaches_bound).gap(), 0);
}

TEST(Search, EffortBuysABetterPlan) {
  const pipeline_plan first = twinfold::plan(hard_case(0));
  const pipeline_plan better = twinfold::plan(hard_case(0.05));
  EXPECT_LT(better.makespan(), first.makespan());
  EXPECT_GT(better.gap(), 0);
}

TEST(Search, StopsWhenTheProgressCallbackThrows) {
  const twinfold::context ctx({.on_progress = [](const twinfold::progress& update) {
    if (update.phase == "searching") throw std::domain_error("stop");
  }});
  EXPECT_THROW(twinfold::plan(hard_case(1000), ctx), std::domain_error);
}

}  // namespace
