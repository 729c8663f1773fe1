#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "schedule/reference.hpp"

namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using twinfold::check_plan;
using twinfold::plan_format;
using twinfold::plan_options;

twinfold::pipeline_plan checked(std::string_view text, const plan_options& options = {}) {
  return check_plan(twinfold::source::memory(text, "plan"), options);
}

std::string complaint(std::string_view text, const plan_options& options = {}) {
  try {
    checked(text, options);
  } catch (const twinfold::input_error& fault) {
    return fault.what();
  }
  return "no complaint";
}

TEST(CheckPlan, TimesAVWithNoDelayAtItsTurn) {
  const auto plan =
      checked("0F0,3F0,3I0,3W0,0I0,0W0\n1F0,2F0,2I0,1I0,2W0,1W0\n",
              {.forward = {2}, .backward_input = {4}, .backward_weight = {2}, .comm = 0.25});
  EXPECT_EQ(plan.makespan(), 4 * 1 + 4 * 2 + 1 + 4 * 0.25);
  EXPECT_EQ(plan.bubble(), 1 - 8.0 / 14);
  EXPECT_EQ(plan.placement_name(), "v");
  EXPECT_THAT(plan.peak_activations(), ElementsAre(1, 1));
}

TEST(CheckPlan, SharesARankAmongItsOwnStages) {
  const auto plan = checked(
      "0F0,1F0,2F0,3F0,3B0,2B0,1B0,0B0,0F1,1F1,2F1,3F1,3B1,2B1,1B1,0B1\n"
      "4F0,4B0,4F1,4B1");
  EXPECT_EQ(plan.ops(0)[0].end, 0.25);
  EXPECT_EQ(plan.makespan(), 12);
  EXPECT_EQ(plan.placement_name(), "custom");
  EXPECT_THAT(plan.stage_ranks(), ElementsAre(0, 0, 0, 0, 1));
}

TEST(CheckPlan, LetsMicrobatchesOvertakeBeforeTheLastStage) {
  EXPECT_EQ(checked("0F1,0F0,0B1,0B0\n1F0,1F1,1B1,1B0").makespan(), 10);
}

TEST(CheckPlan, ReadsACsvHoweverItWasSaved) {
  for (const char* text : {"0F0,0B0\r\n1F0,1B0\r\n",
                           "\xEF\xBB\xBF"
                           "0F0,0B0\n1F0,1B0",
                           "0F0,,,0B0\n,1F0,1B0,\n", "\"0F0\", \"0B0\"\n 1F0 ,\t1B0\n"})
    EXPECT_EQ(checked(text).to_string(plan_format::torch), "0F0,0B0\n1F0,1B0\n");
}

TEST(CheckPlan, ReadsPyTorchsDumpWithSendsAndOverlaps) {
  const auto plan = check_plan(SCHEDULE_DATA "dualpipev-with-comms.csv");
  EXPECT_THAT(plan.to_string(plan_format::torch),
              testing::StartsWith("0F0,0F1,0F2,3F0,3I0,3W0,3F1,0F3,3B1,3F2,0B0,3B2,"));
  EXPECT_EQ(plan.options().microbatches, 4);
}

TEST(CheckPlan, ReadsPyTorchsDumpWithWaits) {
  EXPECT_EQ(check_plan(SCHEDULE_DATA "1f1b-with-waits.csv").to_string(plan_format::torch),
            "0F0,0F1,0B0,0B1\n1F0,1B0,1F1,1B1\n");
}

TEST(CheckPlan, OverlapsAPairOnlyWhereItsTimeIsGiven) {
  constexpr const char* text = "0F0,(0F1;0B0)OVERLAP_F_B,0B1";
  EXPECT_EQ(checked(text).makespan(), 6);
  const auto overlapped = checked(text, {.overlapped = 2.25});
  EXPECT_EQ(overlapped.makespan(), 1 + 2.25 + 2);
  EXPECT_EQ(checked(overlapped.to_string(plan_format::json)).makespan(), overlapped.makespan());
}

struct fault_case {
  const char* text;
  const char* message;
  plan_options options = {};
};

TEST(CheckPlan, NamesTheOpAtFault) {
  const fault_case cases[] = {
      {"0F0,0I0,0W0\n1F0,1I0",
       "plan:2: 1W0 (the weight gradient of microbatch 0 on stage 1) is missing"},
      {"0F0,0F1,0B0", "0B1 (the whole backward of microbatch 1 on stage 0) is missing"},
      {"0F0,0W0", "0I0 (the input gradient of microbatch 0 on stage 0) is missing"},
      {"0F1,0B1,0B0", "0F0 (the forward of microbatch 0 on stage 0) is missing"},
      {"0F0,0B0", "0F1 (the forward of microbatch 1 on stage 0) is missing", {.microbatches = 2}},
      {"0F0,0B0\n2F0,2B0", "1F0 (the forward of microbatch 0 on stage 1) is missing"},
      {"0F0,0F0,0B0", "plan:1: 0F0 (the forward of microbatch 0 on stage 0) is repeated"},
      {"0F0,0B0,0W0", "is repeated\n  A B does the work of I and W"},
      {"0F0,0W0,0I0", "is deadlocked: it waits for 0I0, which rank 0 runs only after 0W0"},
      {"0F0,0B0,0F1,0B1\n1F0,1F1,1B0,1B1",
       "plan:1: 0B0 (the whole backward of microbatch 0 on stage 0) is deadlocked: it waits for "
       "1B0, which rank 1 runs only after 1F1"},
      {"0F0,0B0\n1F0,1B0\n2B0,2F0", "plan:3: 2B0"},  // The others only wait for it.
      {"0F0,0F1,0B0,0B1\n1F1,1F0,1B0,1B1",
       "plan:2: 1F1 (the forward of microbatch 1 on stage 1) is out of order"},
      {"0F0,1B0,0B0\n1F0",
       "plan:2: 1F0 (the forward of microbatch 0 on stage 1) is on rank 1, but rank 0"},
      {"0F0,0B0,0F1,0B1", "is past the last microbatch", {.microbatches = 1}},
      {"0F0,0B2147483647", "is past the last microbatch"},
      {"2147483647F0", "is past the limit"},
      {"0F0,0RECV_B0,0B0\n1RECV_F0,1F0,1B0,1SEND_B0", "plan:2:1: 1RECV_F0 has no send"},
      {"0F0,0SEND_F0,0B0\n1F0,1B0",
       "0SEND_F0 has no receive, and would wait for ever\n  Add 1RECV_F0"},
      {"0F0,0SEND_F0,0SEND_F0,0B0\n1RECV_F0,1F0,1B0", "0SEND_F0 is repeated"},
      {"0F0,0I0,0W0", "is half a backward", {.backward = twinfold::backward_mode::fused}},
      {"0F0,0B0\n\n", "plan:2: this row has no op"},
      {"0F0,0X0", "plan:1:5: \"0X0\" is not an op"},
      {"0F0,0B", "\"0B\" is not an op"},
      {"0F0,F0", "\"F0\" is not an op"},
      {"0F0,17", "\"17\" is not an op"},
      {"0F0,()OVERLAP_F_B", "is not an op"},
      {"0F99999999999", "is not an op"},
      {" \n", "there is no plan in it"},
      {"0F0,0B0", "it has 1 rank, not 2", {.ranks = 2}},
      {"0F0,0B0", "not placed as --placement says", {.placement = twinfold::placement::v}},
      {"0F0,0F1,0B0,0B1",
       "rank 0 cannot keep within --max-activations 1\n  Give it at least 2.",
       {.max_activations = 1}},
  };
  for (const fault_case& c : cases) EXPECT_THAT(complaint(c.text, c.options), HasSubstr(c.message));
}

TEST(CheckPlan, ExplainsABrokenJsonPlan) {
  const std::string good =
      twinfold::plan({.ranks = 1, .microbatches = 1}).to_string(plan_format::json);
  const auto with = [&](std::string_view from, std::string_view to) {
    return complaint(std::string(good).replace(good.find(from), from.size(), to));
  };
  EXPECT_EQ(with("\"span\"", "\"a field of a later release\""), "no complaint");
  EXPECT_THAT(with("\"version\": 1", "\"version\": 3"), HasSubstr("Use a later release"));
  EXPECT_THAT(with("twinfold-plan", "other"), HasSubstr("is not a plan"));
  EXPECT_THAT(with("\"ranks\": 1,", "\"ranks\": 1,,"),
              HasSubstr("plan:4:14: this is not valid JSON"));
  EXPECT_THAT(with("\"ranks\": 1", "\"ranks\": -1"), HasSubstr("\"ranks\" must be a whole number"));
  EXPECT_THAT(with("\"comm\": 0", "\"comm\": -1"), HasSubstr("its comm cannot be -1"));
  EXPECT_THAT(with("\"comm\": 0", "\"comm\": 1e999"), HasSubstr("too large"));
  EXPECT_THAT(with("\"forward\": [1]", "\"forward\": [\"1\"]"), HasSubstr("a list of numbers"));
  EXPECT_THAT(with("\"stage\": 0", "\"stage\": 0.5"), HasSubstr("\"orders[0]\" must be"));
  EXPECT_THAT(with("\"orders\": [", "\"orders\": [7, "), HasSubstr("\"orders\" must be"));
  EXPECT_THAT(with("\"microbatches\": 1", "\"microbatches\": 2"), HasSubstr("0F1"));
  EXPECT_THAT(with("\"microbatches\": 1", "\"microbatches\": 2000000000"), HasSubstr("too many"));
  EXPECT_THAT(complaint(good.substr(0, good.size() / 2)), HasSubstr("cut short"));
}

TEST(CheckPlan, ReadsAStoredVersion1Plan) {
  const auto plan = check_plan(SCHEDULE_DATA "plan-v1.json");
  EXPECT_THAT(plan.options().forward, ElementsAre(1, 1, 1, 2));
  EXPECT_EQ(plan.options().minimize, twinfold::plan_objective::span);
  EXPECT_EQ(plan.options().max_activations, 2);
  EXPECT_EQ(plan.options().kept_for_weight, 0.5);
  EXPECT_EQ(plan.span(), 22.5);
  EXPECT_EQ(check_plan(SCHEDULE_DATA "plan-v1.json", {.comm = 0}).options().comm, 0);
}

}  // namespace
