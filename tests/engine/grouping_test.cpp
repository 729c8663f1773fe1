#include <gmock/gmock.h>

#include "engine/collect/cpu/collector.hpp"
#include "engine/collect/cpu/grouping.hpp"
#include "engine/result_body.hpp"
#include "support/backends.hpp"
#include "support/collecting_jobs.hpp"
#include "support/grouped_lines.hpp"

namespace {

using test::grouped_lines;
using test::groups_in;
using test::lines_of;
using testing::ElementsAre;
using twinfold::device;

// Enough for the CPU to cut the keys into several ranges, on each side of a shared run.
constexpr std::size_t many = 150'000;

using Grouping = test::on_each_backend;
TEST_ON_EACH_BACKEND(Grouping);

TEST_P(Grouping, SortsKeysAndKeepsValuesInInputOrder) {
  const grouped_lines lines(many, test::skewed_key);
  const auto found = twinfold::run(test::split_lines{}, lines_of(lines.text), make_context(9000));
  EXPECT_TRUE(groups_in(found) == lines.groups);
  expect_work_on_own_devices(found.stats());
  EXPECT_EQ(found.stats().of("group", device::cpu).pairs,
            found.stats().of("map", device::cpu).pairs);
  EXPECT_EQ(found.stats().of("group", device::gpu).pairs,
            found.stats().of("map", device::gpu).pairs);
}

TEST_P(Grouping, OrdersKeysOfAnyBytesAndLength) {
  const std::vector<std::string> starts{"", std::string(6, 'a'), std::string(15, '\xff'),
                                        std::string(30, 'a'), std::string(253, '\0')};
  const grouped_lines lines(many, [&](std::mt19937& random) {
    std::string key = starts[random() % 9 % starts.size()];
    for (auto left = random() % 7; left > 0; --left)
      key += std::string_view("\0a\xff", 3)[random() % 3];
    return key;
  });
  const auto found =
      twinfold::run(test::split_lines{}, lines_of("x=\n" + lines.text), make_context());
  test::text_groups groups = groups_in(found);
  EXPECT_EQ(std::erase_if(groups, [](const auto& group) { return group.first == "x"; }), 1);
  EXPECT_TRUE(groups == lines.groups);
}

TEST_P(Grouping, GivesFlatArraysAndOffsets) {
  const auto found =
      twinfold::run(test::split_lines{}, lines_of("b=1\na=22\nb=\n=3"), make_context(4));
  EXPECT_THAT(found.keys(), ElementsAre("", "a", "b"));
  EXPECT_THAT(std::vector(found.offsets().begin(), found.offsets().end()), ElementsAre(0, 1, 2, 4));
  const twinfold::column<twinfold::bytes> values = found.values();
  EXPECT_EQ(std::string_view(values.text(), 4), "3221");
  EXPECT_THAT(std::vector(values.offsets(), values.offsets() + 5), ElementsAre(0, 1, 3, 4, 4));

  const auto none = twinfold::run(test::split_lines{}, lines_of(""), make_context());
  EXPECT_TRUE(none.empty() && none.values().empty());
  EXPECT_EQ(none.offsets().back(), 0);
}

template <class Key>
void expect_indexes_grouped(const twinfold::context& ctx) {
  for (const unsigned hot_of_two : {0, 1, 2}) {
    std::mt19937_64 random(1);
    std::vector<Key> items(many);
    std::vector<std::pair<Key, std::uint32_t>> expected;
    for (std::uint32_t i = 0; i < many; ++i) {
      items[i] = i % 2 < hot_of_two ? -7 : static_cast<Key>(random()) >> (i % 3 * 7);
      expected.emplace_back(items[i], i);
    }
    std::ranges::sort(expected);
    const auto found = twinfold::run(test::indexes_of<Key>{}, twinfold::items(items), ctx);
    std::vector<std::pair<Key, std::uint32_t>> pairs;
    for (const auto [key, indexes] : found) {
      ASSERT_TRUE(pairs.empty() || pairs.back().first < key);
      for (const std::uint32_t index : indexes) pairs.emplace_back(key, index);
    }
    EXPECT_TRUE(pairs == expected) << hot_of_two;
  }
}

TEST_P(Grouping, TakesOneKeyOrAllDifferentOrHalfAndHalf) {
  expect_indexes_grouped<int>(make_context(5000));
  expect_indexes_grouped<long>(make_context(5000));
}

TEST_P(Grouping, TakesStructsOfOddSizes) {
  std::vector<std::int16_t> items;
  for (std::int16_t item = 2999; item >= 0; --item) items.push_back(item);
  const auto found = twinfold::run(test::digits_of{}, twinfold::items(items), make_context(100));
  ASSERT_EQ(found.size(), 1000);
  for (int i = 0; i < 1000; ++i) {
    const auto [key, values] = found[i];
    const int low = i % 10 * 100 + i / 10 % 10 * 10 + i / 100;
    ASSERT_THAT(key.digits, ElementsAre(i / 100, i / 10 % 10, i % 10));
    ASSERT_EQ(values.size(), 3);
    for (int j = 0; j < 3; ++j)
      ASSERT_THAT(values[j], testing::FieldsAre(low + 2000 - 1000 * j, 1000 * j - 2000 - low, 7));
  }
}

TEST_P(Grouping, FollowsTheJobsOrderAndSettlesItsTies) {
  grouped_lines lines(many, test::skewed_key);
  std::ranges::stable_sort(lines.groups, std::greater{},
                           [](auto& group) { return group.first.size(); });
  EXPECT_TRUE(groups_in(twinfold::run(test::longest_first{}, lines_of(lines.text),
                                      make_context(9000))) == lines.groups);
}

TEST_P(Grouping, CanLeaveTheSortToTheCpu) {
  twinfold::context_options options = make_context(500).options();
  options.sort_on_cpu = true;
  const grouped_lines lines(20'000, test::skewed_key);
  const auto found =
      twinfold::run(test::split_lines{}, lines_of(lines.text), twinfold::context(options));
  EXPECT_TRUE(found.is_on_host());
  EXPECT_EQ(found.stats().of("group", device::cpu).pairs, 20'000);
  EXPECT_TRUE(groups_in(found) == lines.groups);
  expect_work_on_own_devices(found.stats());
}

TEST_P(Grouping, ReducesEachKeyToAnyNumberOfOutputs) {
  const grouped_lines lines(30'000, test::skewed_key);
  std::vector<std::string> expected;
  for (const auto& [key, values] : lines.groups)
    for (std::size_t i = 1; i < values.size(); ++i)
      expected.push_back(key + '=' + values[i - 1] + values[i]);
  const auto found = twinfold::run(test::neighbours{}, lines_of(lines.text), make_context());
  EXPECT_TRUE(std::vector<std::string>(found.begin(), found.end()) == expected);

  const double share = GetParam() == device::cpu ? 0 : GetParam() == device::gpu ? 1 : 0.5;
  const auto keys = static_cast<double>(lines.groups.size());
  EXPECT_NEAR(static_cast<double>(found.stats().of("reduce", device::gpu).records), share * keys,
              keys / 30);
}

TEST_P(Grouping, SharesAsFastAsEachDeviceCan) {
  const grouped_lines lines(many, [](std::mt19937& random) {
    return random() % 2 == 0 ? "hot" : test::skewed_key(random);
  });
  const twinfold::context free({.device = GetParam(), .threads = 3, .chunk_size = 2000});
  const auto expected = twinfold::run(test::neighbours{}, lines_of(lines.text),
                                      twinfold::context({.device = device::cpu, .threads = 1}));
  ASSERT_EQ(expected.size(), many - lines.groups.size());
  EXPECT_TRUE(
      std::ranges::equal(twinfold::run(test::neighbours{}, lines_of(lines.text), free), expected));
}

TEST_P(Grouping, FreesNothingThatItStillNeeds) {
  constexpr std::uint32_t count = 2'500'000;  // Several huge pages of each array, on each side.
  std::vector<int> items(count);
  for (std::uint32_t i = 0; i < count; ++i)
    items[i] = static_cast<int>(i * std::uint64_t{7919} % count);
  const auto found = twinfold::run(test::indexes_of<int>{}, twinfold::items(items), make_context());
  ASSERT_EQ(found.size(), count);
  const int* keys = found.keys().data();
  const std::uint32_t* indexes = found.values().data();
  for (std::uint32_t i = 0; i < count; ++i)
    if (keys[i] != static_cast<int>(i) || items[indexes[i]] != keys[i]) FAIL() << i;
}

TEST_P(Grouping, NamesTheFirstKeyThatReduceFailsOn) {
  EXPECT_EQ(test::message_of([] {
              twinfold::run(test::neighbours{}, lines_of("z=1\nz=bad\nm=1\nm=bad\na=1\na=2\n"),
                            make_context(2));
            }),
            "<reduce>: the key \"m\": it has a bad value\n  Mend it.");
}

// A run merges only where it has a GPU, so here the CPU plays both sides.
TEST(MergingGroups, InterleavesTheValuesOfTwoSides) {
  using namespace twinfold::detail;
  const grouped_lines lines(many, test::skewed_key);
  const test::split_lines job;
  const erased_job erased = erase_type<twinfold::bytes>(job);
  const run_scope scope{twinfold::context()};
  spilled_pairs spilled(erased.pairs, scope);
  twinfold::cpu::collector sides[2] = {{erased, scope.budget(), spilled},
                                       {erased, scope.budget(), spilled}};
  const std::string text = lines.text + std::string(text_padding, '\0');
  for (std::uint32_t start = 0, line = 0; line < many; ++line) {
    const field_span span{start, static_cast<std::uint32_t>(text.find('\n', start))};
    twinfold::cpu::collector& side = sides[line / 100 % 5 % 2];
    if (line % 100 == 0) side.start(line);
    side.add({text.data(), lines.text.size(), &span, 1, 1});
    start = span.end + 1;
  }

  thread_pool threads(3);
  std::vector<table> tables;
  for (twinfold::cpu::collector& side : sides) {
    side.finish();
    pair_list pairs = side.take();
    for (pair_block& block : pairs.blocks) block.turn = static_cast<std::uint32_t>(block.order);
    tables.push_back(twinfold::cpu::group_pairs(std::move(pairs), erased.order, true, threads));
  }
  const twinfold::result<test::split_lines> merged(std::make_shared<result_body>(
      twinfold::cpu::merge_groups(tables[1], tables[0], erased.order, threads), device::cpu,
      twinfold::statistics(), twinfold::context()));
  EXPECT_TRUE(groups_in(merged) == lines.groups);
}

}  // namespace
