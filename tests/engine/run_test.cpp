#include <gmock/gmock.h>
#include <unistd.h>

#include <future>
#include <map>
#include <numeric>
#include <random>

#include "support/backends.hpp"
#include "support/jobs.hpp"

namespace {

using testing::HasSubstr;
using twinfold::device;
using twinfold::source;

template <class Key, class Job>
auto pairs_of(const twinfold::result<Job>& found) {
  std::vector<std::pair<Key, typename Job::value>> pairs;
  for (const auto [key, value] : found) pairs.emplace_back(key, value);
  return pairs;
}

template <class Key, class Value>
auto pairs_of(const std::map<Key, Value>& expected) {
  return std::vector<std::pair<Key, Value>>(expected.begin(), expected.end());
}

std::vector<std::int64_t> count_from(std::int64_t first, std::size_t count) {
  std::vector<std::int64_t> items(count);
  std::iota(items.begin(), items.end(), first);
  return items;
}

using Engine = test::on_each_backend;
TEST_ON_EACH_BACKEND(Engine);

TEST_P(Engine, SumsByIntegerKeysInNumericOrder) {
  // One hot key, a few, and enough to fill every table several times over.
  for (const std::int32_t divisor : {1, 7, 400'000}) {
    const auto items = count_from(-200'000, 900'000);
    std::map<std::int32_t, std::int64_t> expected;
    for (const std::int64_t item : items)
      expected[static_cast<std::int32_t>(item % divisor)] += item;
    const auto found = twinfold::run(test::by_remainder{{}, divisor}, twinfold::items(items),
                                     make_context(20'000, 2));
    EXPECT_TRUE(pairs_of<std::int32_t>(found) == pairs_of(expected)) << divisor;
    expect_work_on_own_devices(found.stats());
  }
}

TEST_P(Engine, CombinesRareRepeatsInTheResult) {
  const auto found = twinfold::run(test::by_remainder{{}, 300'000},
                                   twinfold::items(count_from(0, 301'000)), make_context(20'000));
  ASSERT_EQ(found.size(), 300'000);
  for (const auto [key, sum] : found) ASSERT_EQ(sum, key < 1000 ? 2 * key + 300'000 : key);
}

TEST_P(Engine, FollowsTheJobsOrderAndSettlesItsTies) {
  const auto found = twinfold::run(test::evens_first{{{}, 70'000}},
                                   twinfold::items(count_from(0, 70'000)), make_context(20'000));
  ASSERT_EQ(found.size(), 70'000);
  for (int i = 0; i < 70'000; ++i) ASSERT_EQ(found[i].key, i % 35'000 * 2 + i / 35'000);
}

TEST_P(Engine, GivesNothingForNoInput) {
  EXPECT_TRUE(twinfold::run(test::substrings{}, twinfold::lines(source::memory("")), make_context())
                  .empty());
  EXPECT_TRUE(
      twinfold::run(test::substrings{}, twinfold::lines(source::memory("\n\n")), make_context())
          .empty());
  EXPECT_TRUE(
      twinfold::run(test::substrings{}, twinfold::lines(std::vector<source>{}), make_context())
          .empty());
}

TEST_P(Engine, SumsDoublesExactly) {
  std::vector<double> items;
  for (int i = 0; i < 5000; ++i) items.insert(items.end(), {1e300, 0.125, -1e300});
  const auto found = twinfold::run(test::sum_doubles{}, twinfold::items(items), make_context(1000));
  ASSERT_EQ(found.size(), 1);
  EXPECT_EQ(found[0].value.to_double(), 625);
}

TEST_P(Engine, TakesAnyCombineOfAnyStruct) {
  std::vector<test::point> points(30'000);
  for (int i = 0; i < 30'000; ++i) points[i] = {i % 300, i, -i};
  const auto found =
      twinfold::run(test::bounding_boxes{}, twinfold::items(points), make_context(1001));
  ASSERT_EQ(found.size(), 300);
  for (int shape = 0; shape < 300; ++shape) {
    const auto [key, box] = found[shape];
    EXPECT_THAT(key.digits, testing::ElementsAre(shape / 100, shape / 10 % 10, shape % 10));
    EXPECT_THAT(box, testing::FieldsAre(shape, 29'700 + shape, -29'700 - shape, -shape, 100));
  }
  expect_work_on_own_devices(found.stats());
}

TEST_P(Engine, CountsEachEmitOnceWhenBuffersFill) {
  std::mt19937 random(1);
  std::string text;
  std::map<std::string, std::uint32_t> expected;
  std::uint64_t emits = 0;
  for (std::size_t size = 0; size < 70; ++size) {
    std::string line(size, ' ');
    for (char& byte : line) byte = std::string_view("\0\1a\xff", 4)[random() % 4];
    text += line + '\n';
    for (std::size_t first = 0; first < size; ++first)
      for (std::size_t last = first; last < size; ++last, ++emits)
        ++expected[line.substr(first, last - first + 1)];
  }
  const auto found =
      twinfold::run(test::substrings{}, twinfold::lines(source::memory(text)), make_context(30));
  EXPECT_TRUE(pairs_of<std::string>(found) == pairs_of(expected));
  EXPECT_EQ(found.stats().of("map", device::cpu).pairs + found.stats().of("map", device::gpu).pairs,
            emits);
}

TEST_P(Engine, KeepsLanesUnderTags) {
  const auto found = twinfold::run(
      test::letter_counts{3}, twinfold::words(source::memory("bab abz ba acc b")), make_context(4));
  std::vector<std::string> rows;
  for (std::size_t i = 0; i < found.size(); ++i) {
    std::string& row =
        rows.emplace_back(std::string(found[i].key) + std::to_string(found.tag(i)) + ":");
    for (const std::uint64_t lane : found[i].value) row += std::to_string(lane);
  }
  EXPECT_THAT(rows, testing::ElementsAre("a3:212", "b1:010", "b2:110", "b3:120"));
}

TEST_P(Engine, ReadsNumbersAndNamesTheCellThatAJobRefuses) {
  const auto prices = [](std::string_view text) {
    const auto table = twinfold::rows(source::memory(text, "prices"));
    return twinfold::run(test::sum_numbers{},
                         table.select(table.find_columns("item"), table.find_columns("price")),
                         make_context());
  };
  EXPECT_THAT(pairs_of<std::string>(prices("price,item\n1.5,tea\nNA,tea\n-0.25,tea\n3,egg\n")),
              testing::ElementsAre(std::pair("egg", 300), std::pair("tea", 125)));
  EXPECT_EQ(test::message_of([&] { prices("item,price\ntea,1\nthé,0.125\n"); }),
            "prices:3:5: column \"price\" holds \"0.125\": that is no price\n  Give it two places "
            "at most.");
}

TEST_P(Engine, ReportsTheFirstItemThatFails) {
  std::vector<int> items(50'000, 1);
  std::fill(items.begin() + 31'234, items.end(), -1);
  EXPECT_EQ(test::message_of([&] {
              twinfold::run(test::refuse_negatives{}, twinfold::items(items), make_context(64));
            }),
            "<memory>: the item at index 31234: it is negative\n  Take it out.");
  EXPECT_THAT(test::message_of([&] {
                twinfold::run(test::refuse_negatives{},
                              twinfold::items<int>(source::memory("123456")), make_context());
              }),
              HasSubstr("it ends 2 bytes into an item of 4 bytes"));
}

TEST_P(Engine, ReadsAPipeOnce) {
  std::string text = "item,price\n";
  while (text.size() < 3'000'000) text += "\"a\nb\",1\n";
  const auto rows = static_cast<std::int64_t>(text.size() - 11) / 8;
  int ends[2] = {};
  ASSERT_EQ(pipe(ends), 0);
  auto written = std::async(std::launch::async, [&] {
    const ssize_t size = write(ends[1], text.data(), text.size());
    close(ends[1]);
    return size;
  });
  const auto table = twinfold::rows("/dev/fd/" + std::to_string(ends[0])).select({0}, {1});
  const auto found = twinfold::run(test::sum_numbers{}, table, make_context(30'001));
  EXPECT_EQ(written.get(), text.size());
  EXPECT_THAT(pairs_of<std::string>(found), testing::ElementsAre(std::pair("a\nb", 100 * rows)));
  expect_work_on_own_devices(found.stats());
  EXPECT_THAT(test::message_of([&] { twinfold::run(test::sum_numbers{}, table, make_context()); }),
              HasSubstr("only once"));
  close(ends[0]);
}

TEST_P(Engine, SharesAContextAmongThreads) {
  const twinfold::context ctx = make_context(5000);
  const auto items = count_from(1, 100'000);
  const auto total = [&] {
    return twinfold::run(test::by_remainder{{}, 1}, twinfold::items(items), ctx)[0].value;
  };
  auto other = std::async(std::launch::async, total);
  EXPECT_EQ(total(), 5'000'050'000);
  EXPECT_EQ(other.get(), 5'000'050'000);
}

struct throws_on_seven : test::summing<int, int> {
  static void map(std::int64_t item, auto& emit) {
    if (item % 1000 == 7) throw std::range_error(std::to_string(item));
    emit(0, 1);
  }
};

TEST_P(Engine, NeverFallsBackForAJobWithNoGpuCode) {
  const auto run = [] {
    twinfold::run(throws_on_seven{}, twinfold::items(count_from(8, 90'000)), make_context(80));
  };
  if (GetParam() == device::cpu)
    EXPECT_EQ(test::message_of(run), "<memory>: the item at index 999: 1007");
  else
    EXPECT_THAT(test::message_of<twinfold::device_error>(run), HasSubstr("twinfold_add_jobs"));
}

TEST_P(Engine, GivesTheGpuTheShareAsked) {
  const double share = GetParam() == device::cpu ? 0 : GetParam() == device::gpu ? 1 : 0.3;
  const twinfold::context ctx =
      share == 0 ? make_context() : twinfold::context({.gpu_share = share});
  const auto found =
      twinfold::run(test::by_remainder{{}, 5}, twinfold::items(count_from(0, 10'000)), ctx);
  EXPECT_NEAR(static_cast<double>(found.stats().of("map", device::gpu).bytes), share * 80'000,
              2500);
}

}  // namespace
