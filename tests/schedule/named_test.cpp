#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <sstream>

#include "schedule/reference.hpp"
#include "schedule/search/named.hpp"

namespace {

using twinfold::plan;
using twinfold::plan_format;

std::string torch_csv(const std::string& schedule, int ranks, int microbatches) {
  return plan({.ranks = ranks, .microbatches = microbatches, .schedule = schedule})
      .to_string(plan_format::torch);
}

TEST(NamedSchedules, StaggeredOrdersFollowTheirRule) {
  EXPECT_EQ(torch_csv("gpipe", 2, 2), "0F0,0F1,0B0,0B1\n1F0,1F1,1B0,1B1\n");
  EXPECT_EQ(torch_csv("1f1b", 2, 3), "0F0,0F1,0B0,0F2,0B1,0B2\n1F0,1B0,1F1,1B1,1F2,1B2\n");
  EXPECT_EQ(torch_csv("zb-h1", 2, 3),
            "0F0,0F1,0I0,0W0,0F2,0I1,0W1,0I2,0W2\n1F0,1I0,1F1,1I1,1W0,1F2,1I2,1W1,1W2\n");
  EXPECT_EQ(torch_csv("zb-h2", 2, 3),
            "0F0,0F1,0F2,0I0,0W0,0I1,0W1,0I2,0W2\n1F0,1I0,1F1,1I1,1F2,1I2,1W0,1W1,1W2\n");
  EXPECT_EQ(torch_csv("zb-h2", 3, 1), "0F0,0I0,0W0\n1F0,1I0,1W0\n2F0,2I0,2W0\n");
}

TEST(NamedSchedules, ThoseOfPyTorchHaveItsOrder) {
  std::ifstream file(SCHEDULE_DATA "torch-orders.txt");
  int cases = 0;
  for (std::string line; std::getline(file, line); ++cases) {
    std::istringstream words(line);
    twinfold::plan_options options;
    words >> options.schedule >> options.ranks >> options.microbatches >> options.stages_per_rank;
    std::string expected;
    for (std::string row; words >> row;) expected.append(row).append("\n");
    EXPECT_EQ(plan(options).to_string(plan_format::torch), expected) << line.substr(0, 24);
  }
  EXPECT_EQ(cases, 26);
}

struct slot_case {
  const char* name;
  std::vector<int> (*slots)(int p, int r);
  int (*memory)(int p);
};

const slot_case slot_cases[] = {
    {"paired",
     [](int p, int r) {
       return std::vector{r, 2 * p - 1 - r};
     },
     [](int p) { return 2 * (p / 3) + 2; }},
    {"zb-v",
     [](int p, int r) {
       return std::vector{4 * r, 6 * p - 5 - 2 * r, 6 * p - 4 + 4 * r, 12 * p - 9 - 2 * r};
     },
     [](int p) { return p; }},
    {"v-half",
     [](int p, int r) {
       const int g = p % 2 == 0 ? 3 : 0;
       return std::vector{2 * r, 3 * p - 2 - r, 3 * p - 1 + g + 2 * r, 6 * p - 2 + g - r};
     },
     [](int p) { return p / 2 + 1; }},
    {"v-min",
     [](int p, int r) {
       const int g = p % 3 == 0 ? 2 : 0;
       return std::vector{r, 2 * p - 1 - r, 2 * p + g + r, 4 * p - 1 + g - r};
     },
     [](int p) { return (p + 4) / 3; }},
};

TEST(NamedSchedules, SlotSchedulesMatchALiteralLayout) {
  for (const slot_case& c : slot_cases)
    for (int p = 1; p <= 7; ++p)
      for (const int m : {1, 2, 3, 6, 11}) {
        SCOPED_TRACE(testing::Message() << c.name << " " << p << "x" << m);
        const auto made = plan({.ranks = p, .microbatches = m, .schedule = c.name});
        EXPECT_EQ(test::without_times(test::orders_of(made)),
                  test::lay_out_on_slots(p, m, [&](int r) { return c.slots(p, r); }));
      }
}

TEST(NamedSchedules, SlotSchedulesHoldTheirStatedMemory) {
  for (const slot_case& c : slot_cases)
    for (int p = 2; p <= 26; ++p) {
      const auto made = plan({.ranks = p, .microbatches = 2 * p + 2, .schedule = c.name});
      EXPECT_EQ(std::ranges::max(made.peak_activations()), c.memory(p)) << c.name << " " << p;
    }
}

// The search passes over a schedule on the strength of this range.
TEST(NamedSchedules, PeaksLieInTheirStatedRange) {
  for (const twinfold::detail::named_schedule& named : twinfold::detail::all_named_schedules())
    for (int p = 1; p <= 20; ++p)
      for (int m = 1; m <= 2 * p + 4; m += 1 + p / 6) {
        if (named.objection(p, m)) continue;
        const int laps = named.runs_on({3, false}) ? 2 + m % 3 : named.layout.stages_per_rank;
        const auto peak_keeping = [&](double part) {
          const auto made = plan({.ranks = p,
                                  .microbatches = m,
                                  .kept_for_weight = part,
                                  .schedule = std::string(named.name),
                                  .stages_per_rank = laps});
          return std::ranges::max(made.peak_activations());
        };
        SCOPED_TRACE(testing::Message() << named.name << " " << p << "x" << m);
        EXPECT_GE(peak_keeping(0), named.least_activations(p, m, laps));
        EXPECT_LE(peak_keeping(1), named.most_activations(p, m, laps));
      }
}

TEST(NamedSchedules, BubblesAreTheTextbooks) {
  const auto span_of = [](const char* schedule) {
    return plan({.ranks = 4,
                 .microbatches = 12,
                 .forward = {3},
                 .backward_input = {4},
                 .backward_weight = {2},
                 .schedule = schedule})
        .span();
  };
  constexpr double work = 12 * (3 + 4 + 2);
  EXPECT_EQ(span_of("gpipe"), work + 3 * (3 + 4 + 2));
  EXPECT_EQ(span_of("1f1b"), work + 3 * (3 + 4 + 2));
  EXPECT_EQ(span_of("interleaved"), work + 3 * (3 + 4 + 2) / 2.0);
  EXPECT_EQ(span_of("zb-h1"), work + 3 * (3 + 4 - 2));
  EXPECT_EQ(span_of("zb-h2"), work + 3 * (3 + 4 - 2 * 2));
}

// DeepSeek gives its bubble as (stages/2 - 1) * (F&B + B - 3W), of a stage's whole backward B.
// That is the most that a rank idles, where a forward takes as long as an input gradient.
TEST(NamedSchedules, DualPipeVHasItsAuthorsBubble) {
  constexpr int ranks = 4;
  constexpr double both = 4.5;  // A stage's F of 2 and B of 3, together.
  const auto made = plan({.ranks = ranks,
                          .microbatches = 20,
                          .forward = {4},
                          .backward_input = {4},
                          .backward_weight = {2},
                          .schedule = "dualpipev",
                          .overlapped = 2 * both});
  double busy = 0;
  for (const twinfold::plan_op& op : made.ops(ranks - 1)) busy += op.end - op.start;
  EXPECT_NEAR(made.makespan() - busy, (ranks - 1) * (both + 3 - 3 * 1), 1e-9);
  EXPECT_LE(made.lower_bound(), made.makespan());
}

}  // namespace
