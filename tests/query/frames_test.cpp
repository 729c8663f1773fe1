// Typed columns as the input of `group` and of a user's job.
#include <gmock/gmock.h>

#include <map>
#include <numeric>

#include "formats/arrow/streams.hpp"
#include "segments/memory.hpp"
#include "support/collecting_jobs.hpp"
#include "support/jobs.hpp"
#include "support/spreads.hpp"

namespace {

namespace arrow = twinfold::arrow;

/// Enough rows for three ranks to get some.
struct purchases {
  std::vector<std::int32_t> users;
  std::vector<double> spend;
  std::map<std::string, std::int64_t> cents;

  purchases() {
    for (std::int32_t i = 0; i < 40'000; ++i) {
      users.push_back(i * 7 % 5);
      spend.push_back(i / 100.0);
      cents[std::to_string(users.back())] += i;
    }
  }
  twinfold::frame frame() const { return twinfold::frame().add("user", users).add("spend", spend); }
};

const twinfold::group_options spend_by_user{
    .by = {"user"},
    .aggregates = {{twinfold::aggregate_kind::sum, "spend"},
                   {twinfold::aggregate_kind::last, "spend"},
                   {twinfold::aggregate_kind::median, "spend"}}};
const std::string spend_of_users =
    "user,sum_spend,last_spend,median_spend\n0,1599800,399.95,199.975\n1,1600040,399.98,200.005\n2,"
    "1599880,399.96,199.985\n"
    "3,1600120,399.99,200.015\n4,1599960,399.97,199.995\n";

class Frames : public test::on_each_backend {
 protected:
  /// `open` gives the rows of `bought_`, with the user as text and the spend as a number.
  void expect_cents_of_users(const std::function<twinfold::table_input()>& open) const {
    using totals = std::vector<std::pair<std::string, std::int64_t>>;
    for (const test::spread how : {test::spread{1}, {3}}) {
      const totals found = test::joined_over_ranks(
          how, make_context(4000).options(), [&](const twinfold::context& ctx) {
            const auto result = twinfold::run(test::sum_numbers{}, open(), ctx);
            if (how.ranks == 1) expect_work_on_own_devices(result.stats());
            totals own;
            for (const auto& [user, cents] : result) own.emplace_back(user, cents);
            return own;
          });
      EXPECT_EQ(found, totals(bought_.cents.begin(), bought_.cents.end())) << how;
    }
  }

  const purchases bought_;
};
TEST_ON_EACH_BACKEND(Frames);

TEST_P(Frames, AreGroupedPastMemoryAndOnRanks) {
  for (const test::spread how : {test::spread{1}, {1, 64 << 10}, {3}, {2, 64 << 10}}) {
    const auto found =
        test::on_each_rank(how, make_context(4000).options(), [&](const twinfold::context& ctx) {
          return twinfold::group({bought_.frame()}, spend_by_user, ctx).to_string();
        });
    EXPECT_EQ(found[0], spend_of_users) << how;
  }
}

TEST_P(Frames, GiveAJobItsRows) {
  expect_cents_of_users([&] { return twinfold::rows(bought_.frame()).select({0}, {1}); });
}

TEST_P(Frames, GiveAJobItsRowsOnceStored) {
  for (const twinfold::format stored : {twinfold::format::parquet, twinfold::format::jsonl}) {
    const std::string file =
        twinfold::group({bought_.frame()}, {.by = {"spend", "user"}}, twinfold::context())
            .to_string(stored);
    expect_cents_of_users([&] {
      const twinfold::table_input table = twinfold::rows(twinfold::source::memory(file));
      EXPECT_THAT(table.columns(), testing::ElementsAre("spend", "user", "count"));
      return table.select(table.find_columns("user"), table.find_columns("spend"));
    });
  }
}

TEST_P(Frames, NameTheFirstRowThatAJobRefuses) {
  purchases bought = bought_;
  bought.spend[20'001] = bought.spend[35'000] = 0.125;
  for (const test::spread how : {test::spread{1}, {3}}) {
    EXPECT_EQ(test::message_of_all(how, make_context(4000).options(),
                                   [&](const twinfold::context& ctx) {
                                     twinfold::run(test::sum_numbers{},
                                                   twinfold::rows(bought.frame()).select({0}, {1}),
                                                   ctx);
                                   }),
              "<frame>: the row at index 20001: column \"spend\" holds \"0.125\": that is no "
              "price\n  Give it two places at most.");
  }
}

TEST_P(Frames, GoOutAndInThroughArrow) {
  arrow::c_stream stream{};
  auto* const handle = reinterpret_cast<ArrowArrayStream*>(&stream);
  twinfold::group({twinfold::source::memory("k,v\nb,1\na,2\nb,3\n")},
                  {.by = {"k"}, .aggregates = {{twinfold::aggregate_kind::sum, "v"}}},
                  make_context())
      .to_arrow(handle);
  const twinfold::source table = twinfold::arrow_stream(handle);
  std::vector<std::string> seen;
  for (const auto& [cells, count] :
       twinfold::run(test::whole_rows{}, twinfold::rows(table), make_context()))
    seen.emplace_back(cells);
  EXPECT_THAT(seen, testing::ElementsAre("a\0372\037", "b\0374\037"));
  EXPECT_THAT(test::message_of([&] { twinfold::group({table}, {}); }),
              testing::HasSubstr("has been read already"));
}

TEST(FrameResults, AreArraysOfTheirOwnTypes) {
  const purchases bought;
  twinfold::report found = twinfold::group({bought.frame()}, spend_by_user);
  const auto users = found.array<std::int32_t>("user");
  EXPECT_THAT(std::span(users.data(), users.size()), testing::ElementsAre(0, 1, 2, 3, 4));
  EXPECT_EQ(found.array<double>("sum_spend").data()[1], 1'600'040);
  EXPECT_THROW(found.array<float>("sum_spend"), twinfold::usage_error);
  EXPECT_THROW(found.array<double>("none"), twinfold::usage_error);
  EXPECT_THROW(bought.frame().add("short", bought.users.data(), 1), twinfold::usage_error);
}

TEST(FrameResults, AreAsTheManualShows) {
  const std::vector users = {7, 3, 7};
  const std::vector spend = {1.5, 2.0, 0.25};
  const auto columns = twinfold::frame().add("user", users).add("spend", spend);
  const twinfold::group_options options{.by = {"user"},
                                        .aggregates = {{twinfold::aggregate_kind::sum, "spend"}}};
  twinfold::report found = twinfold::group({columns}, options);
  const auto totals = found.array<double>("sum_spend");
  EXPECT_THAT(std::span(totals.data(), totals.size()), testing::ElementsAre(2, 1.75));
}

class FramesOnTheGpu : public Frames {
 protected:
  template <class T>
  const T* upload(const std::vector<T>& items) {
    char* copy = memory_.emplace_back(test::allocate_on_gpu(items.size() * sizeof(T))).get();
    test::copy_with_gpu(copy, items.data(), items.size() * sizeof(T));
    return reinterpret_cast<const T*>(copy);
  }

 private:
  std::vector<std::shared_ptr<char>> memory_;
};
INSTANTIATE_TEST_SUITE_P(On, FramesOnTheGpu, testing::Values(twinfold::device::gpu),
                         test::backend_name);

TEST_P(FramesOnTheGpu, AreGroupedThere) {
  const std::size_t rows = bought_.users.size();
  const auto columns = twinfold::frame(twinfold::on_gpu())
                           .add("user", upload(bought_.users), rows)
                           .add("spend", upload(bought_.spend), rows);
  twinfold::report found = twinfold::group({columns}, spend_by_user);
  std::vector<double> sums(5);
  test::copy_with_gpu(sums.data(), found.array<double>("sum_spend").data(),
                      sizeof(double) * sums.size());
  EXPECT_THAT(sums, testing::ElementsAre(1'599'800, 1'600'040, 1'599'880, 1'600'120, 1'599'960));
  for (const twinfold::phase_statistics& each : found.stats().phases)
    EXPECT_EQ(each.device, twinfold::device::gpu) << each.phase;
  EXPECT_EQ(found.to_string(), spend_of_users);
}

/// One batch, whose buffers are on the GPU.
struct device_batches {
  arrow::held<arrow::c_stream> exported;

  static device_batches& of(arrow::c_device_stream* stream) {
    return *static_cast<device_batches*>(stream->owner);
  }

  arrow::c_device_stream stream() {
    using arrow::c_device_stream;
    return {arrow::c_device::cuda,
            [](c_device_stream* self, arrow::c_schema* out) {
              return of(self).exported.get_schema(&of(self).exported, out);
            },
            [](c_device_stream* self, arrow::c_device_array* out) {
              out->device_type = arrow::c_device::cuda;
              return of(self).exported.get_next(&of(self).exported, out);
            },
            [](c_device_stream* /*self*/) { return ""; },
            [](c_device_stream* self) { self->release = nullptr; },
            this};
  }
};

TEST_P(FramesOnTheGpu, ComeAsArrowDeviceArrays) {
  const std::string names = "highlow";
  const auto levels = std::make_shared<const arrow::array>(
      arrow::array{.length = 2,
                   .buffers = {nullptr, upload<std::int32_t>({0, 4, 7}),
                               upload(std::vector(names.begin(), names.end()))}});
  const arrow::array codes{
      .length = 4,
      .offset = 1,
      .null_count = 1,
      .buffers = {upload<std::uint8_t>({0b10111}), upload<std::int8_t>({9, 1, 0, 9, 1})},
      .dictionary = levels};
  const arrow::table rows{
      {{"level", arrow::column_type("u"), arrow::column_type("c"), true},
       {"v", arrow::column_type("l")}},
      {{4, {codes, {.length = 4, .buffers = {nullptr, upload<std::int64_t>({1, 2, 4, 8})}}}}}};
  for (const twinfold::device where : {twinfold::device::automatic, twinfold::device::cpu}) {
    arrow::c_stream exported = arrow::export_stream(std::make_shared<const arrow::table>(rows));
    device_batches batches{arrow::held(exported)};
    arrow::c_device_stream stream = batches.stream();
    twinfold::report found = twinfold::group(
        {twinfold::arrow_stream(reinterpret_cast<ArrowDeviceArrayStream*>(&stream))},
        {.by = {"level"}, .aggregates = {{twinfold::aggregate_kind::sum, "v"}}},
        twinfold::context({.device = where}));
    EXPECT_EQ(found.to_string(), "level,sum_v\nhigh,2\nlow,9\n,4\n");
    EXPECT_EQ(found.stats().of("map", twinfold::device::gpu).records,
              where == twinfold::device::cpu ? 0 : 4);
  }
}

}  // namespace
