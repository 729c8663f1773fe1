// Each kind of job past its memory and on ranks, against a plain loop.
#include <gmock/gmock.h>

#include <numeric>

#include "support/collecting_jobs.hpp"
#include "support/grouped_lines.hpp"
#include "support/jobs.hpp"
#include "support/spreads.hpp"

namespace {

using test::grouped_lines;
using test::groups_in;
using test::lines_of;
using test::spread;
using testing::HasSubstr;
using twinfold::context;
using twinfold::device;
using twinfold::source;

constexpr std::size_t tiny = 64 << 10;
constexpr std::size_t small = 1 << 20;

std::string spread_key(std::mt19937& random) { return std::to_string(random() % 9000); }

template <class Key, class Value>
std::vector<std::pair<Key, Value>> pairs_in(const auto& found) {
  std::vector<std::pair<Key, Value>> pairs;
  pairs.reserve(found.size());
  for (const auto& [key, value] : found) pairs.emplace_back(key, value);
  return pairs;
}

class Scaling : public test::on_each_backend {
 protected:
  static twinfold::context_options options() { return make_context(4000, 2).options(); }

  static void expect_everywhere(const auto& expected, auto&& work) {
    std::vector<spread> spreads{{1, tiny}, {1, small}, {2}, {3, tiny}, {7, small}};
    if (GetParam() != device::cpu)
      spreads.insert(spreads.end(), {{1, 0, tiny}, {1, 0, 8 * small}, {2, tiny, 8 * small}});
    for (const spread how : spreads)
      EXPECT_TRUE(test::joined_over_ranks(how, options(), work) == expected) << how;
  }
};
TEST_ON_EACH_BACKEND(Scaling);

TEST_P(Scaling, KeepsOutputsInInputOrder) {
  const std::vector<std::uint16_t> times{0, 1, 2, 0, 0, 30, 1, 0, 7, 1};
  std::vector<std::int64_t> items(20'000);
  std::iota(items.begin(), items.end(), 0);
  std::vector<std::int64_t> expected;
  for (const std::int64_t item : items)
    for (int i = 0; i < times[item % 10]; ++i) expected.push_back(item + i);
  expect_everywhere(expected, [&](const context& ctx) {
    const auto found =
        twinfold::run(test::repeat_by_digit{0, {times}}, twinfold::items(items), ctx);
    return std::vector(found.begin(), found.end());
  });
}

TEST_P(Scaling, TellsRecordsTheirPlaces) {
  using placed = std::tuple<std::size_t, std::uint64_t, std::string>;
  std::string texts[3];
  std::vector<placed> expected;
  for (const std::size_t file : {0, 2})
    for (int i = 0; i < 8000; ++i) {
      expected.emplace_back(file, texts[file].size(), std::to_string(i * i));
      texts[file] += std::to_string(i * i) + (i % 9 == 0 ? "\r\n" : "\n");
    }
  const std::vector sources{source::memory(texts[0]), source::memory(texts[1]),
                            source::memory(texts[2])};
  for (const auto& records : {twinfold::lines(sources), twinfold::words(sources)})
    expect_everywhere(expected, [&](const context& ctx) {
      std::vector<placed> all;
      for (const auto [at, text] : twinfold::run(test::placed_text{}, records, ctx))
        all.emplace_back(at.source(), at.offset(), text);
      return all;
    });
}

TEST_P(Scaling, CombinesInTheJobsOrder) {
  constexpr std::int32_t divisor = 20'011;
  std::vector<std::int64_t> items(50'000);
  std::iota(items.begin(), items.end(), 0);
  std::map<std::int32_t, std::int64_t> sums;
  for (const std::int64_t item : items) sums[static_cast<std::int32_t>(item % divisor)] += item;
  auto expected = pairs_in<std::int32_t, std::int64_t>(sums);
  const auto expect_of = [&](auto job) {
    job.divisor = divisor;
    expect_everywhere(expected, [&](const context& ctx) {
      return pairs_in<std::int32_t, std::int64_t>(twinfold::run(job, twinfold::items(items), ctx));
    });
  };
  expect_of(test::by_remainder{});
  std::ranges::stable_partition(expected, [](auto pair) { return pair.first % 2 == 0; });
  expect_of(test::evens_first{});
}

TEST_P(Scaling, CombinesTextKeys) {
  std::string text;
  std::map<std::string, std::uint32_t> counts;
  for (std::uint64_t i = 0; i < 1000; ++i) {
    const std::string line = std::to_string(i * i * i * 7919);
    text += line + '\n';
    for (std::size_t first = 0; first < line.size(); ++first)
      for (std::size_t size = 1; first + size <= line.size(); ++size)
        ++counts[line.substr(first, size)];
  }
  expect_everywhere(pairs_in<std::string, std::uint32_t>(counts), [&](const context& ctx) {
    return pairs_in<std::string, std::uint32_t>(
        twinfold::run(test::substrings{}, lines_of(text), ctx));
  });
}

TEST_P(Scaling, GroupsValuesInInputOrder) {
  grouped_lines lines(30'000, [](std::mt19937& random) {
    return random() % 2 == 0 ? "hot" : test::skewed_key(random);
  });
  const auto expect_of = [&](auto job) {
    expect_everywhere(lines.groups, [&](const context& ctx) {
      return groups_in(twinfold::run(job, lines_of(lines.text), ctx));
    });
  };
  expect_of(test::split_lines{});
  std::ranges::stable_sort(lines.groups, std::greater{},
                           [](auto& group) { return group.first.size(); });
  expect_of(test::longest_first{});
}

TEST_P(Scaling, GroupsPlainKeysAndValues) {
  std::vector<int> items(40'000);
  std::vector<std::pair<int, std::uint32_t>> expected(items.size());
  for (std::uint32_t i = 0; i < items.size(); ++i) {
    items[i] = static_cast<int>(i * 7919 % 15'013) - 5000;
    expected[i] = {items[i], i};
  }
  std::ranges::sort(expected);
  expect_everywhere(expected, [&](const context& ctx) {
    std::vector<std::pair<int, std::uint32_t>> pairs;
    for (const auto [key, indexes] :
         twinfold::run(test::indexes_of<int>{}, twinfold::items(items), ctx))
      for (const std::uint32_t index : indexes) pairs.emplace_back(key, index);
    return pairs;
  });
}

TEST_P(Scaling, Reduces) {
  const grouped_lines lines(30'000, spread_key);
  std::vector<std::string> expected;
  for (const auto& [key, values] : lines.groups)
    for (std::size_t i = 1; i < values.size(); ++i)
      expected.push_back(key + '=' + values[i - 1] + values[i]);
  expect_everywhere(expected, [&](const context& ctx) {
    const auto found = twinfold::run(test::neighbours{}, lines_of(lines.text), ctx);
    return std::vector<std::string>(found.begin(), found.end());
  });
}

TEST_P(Scaling, FeedsOneJobToTheNext) {
  const grouped_lines lines(30'000, spread_key);
  std::map<std::uint64_t, std::uint64_t, std::greater<>> values_by_size;
  for (const auto& [key, values] : lines.groups) values_by_size[values.size()] += values.size();
  std::vector<std::uint64_t> expected;
  expected.reserve(values_by_size.size());
  for (const auto& [size, values] : values_by_size) expected.push_back(values);
  expect_everywhere(expected, [&](const context& ctx) {
    const auto grouped = twinfold::run(test::split_lines{}, lines_of(lines.text), ctx);
    const auto found =
        twinfold::run(test::products{}, twinfold::run(test::sizes_of_groups{}, grouped, ctx), ctx);
    return std::vector(found.begin(), found.end());
  });
}

TEST_P(Scaling, LeavesSomeRanksOrAllWithoutInput) {
  for (const test::text_groups& expected : {test::text_groups{}, {{"a", {"1"}}}})
    expect_everywhere(expected, [&](const context& ctx) {
      return groups_in(
          twinfold::run(test::split_lines{}, lines_of(expected.empty() ? "" : "a=1"), ctx));
    });
}

TEST_P(Scaling, CountsWhatItSpillsAndExchanges) {
  const grouped_lines lines(30'000, spread_key);
  for (const spread how : {spread{1}, {1, tiny}, {3}})
    for (const twinfold::statistics& stats :
         test::on_each_rank(how, options(), [&](const context& ctx) {
           return twinfold::run(test::split_lines{}, lines_of(lines.text), ctx).stats();
         })) {
      EXPECT_EQ(stats.of("spill", device::cpu).bytes > lines.text.size() / 2, how.memory != 0);
      EXPECT_EQ(stats.of("exchange", device::cpu).bytes > lines.text.size() / 4, how.ranks > 1);
      EXPECT_EQ(stats.of("map", device::cpu).records + stats.of("map", device::gpu).records,
                30'000);
    }
}

TEST_P(Scaling, SaysWhereAKeyIsTooLargeToReduce) {
  const grouped_lines lines(30'000, [](std::mt19937& /*random*/) { return "hot"; });
  for (const std::size_t ranks : {1, 3})
    EXPECT_THAT(test::message_of_all({ranks, tiny}, options(),
                                     [&](const context& ctx) {
                                       twinfold::run(test::neighbours{}, lines_of(lines.text), ctx);
                                     }),
                testing::AllOf(HasSubstr("\"hot\""), HasSubstr("--memory")));
}

TEST_P(Scaling, NamesTheFirstFailureOnAllRanks) {
  const std::vector<std::uint16_t> once(10, 1);
  std::vector<std::int64_t> items(9000, 1);
  std::fill(items.begin() + 4321, items.end(), -1);
  const std::string text = "z=1\nz=bad\n" + grouped_lines(9000, spread_key).text + "5=bad\n";
  for (const spread how : {spread{1, tiny}, {3}, {7, tiny}}) {
    const auto copy = [&](const context& ctx) {
      twinfold::run(test::repeat_by_digit{0, {once}}, twinfold::items(items), ctx);
    };
    EXPECT_EQ(test::message_of_all(how, options(), copy),
              "<memory>: the item at index 4321: it is negative\n  Take it out.");
    const auto reduce = [&](const context& ctx) {
      twinfold::run(test::neighbours{}, lines_of("5=1\n" + text), ctx);
    };
    EXPECT_EQ(test::message_of_all(how, options(), reduce),
              "<reduce>: the key \"5\": it has a bad value\n  Mend it.");
  }
}

}  // namespace
