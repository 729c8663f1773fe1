#include <gmock/gmock.h>

#include <numeric>

#include "support/backends.hpp"
#include "support/collecting_jobs.hpp"

namespace {

using testing::ElementsAre;
using twinfold::device;
using twinfold::source;

using placed_record = std::tuple<std::size_t, std::uint64_t, std::string>;

std::vector<placed_record> places_in(const auto& found) {
  std::vector<placed_record> all;
  for (const auto [at, text] : found) all.emplace_back(at.source(), at.offset(), text);
  return all;
}

using MapOnly = test::on_each_backend;
TEST_ON_EACH_BACKEND(MapOnly);

TEST_P(MapOnly, KeepsAnyNumberOfOutputsInInputOrder) {
  const std::vector<std::uint16_t> times{0, 1, 2, 0, 0, 300, 1, 0, 7, 1};
  std::vector<std::int64_t> items(20'000);
  std::iota(items.begin(), items.end(), 0);
  std::vector<std::int64_t> expected;
  for (const std::int64_t item : items)
    for (int i = 0; i < times[item % 10]; ++i) expected.push_back(item + i);

  const auto found =
      twinfold::run(test::repeat_by_digit{0, {times}}, twinfold::items(items), make_context(1000));
  EXPECT_TRUE(std::ranges::equal(found, expected));
  EXPECT_TRUE(std::ranges::equal(std::span(found.values().data(), found.size()), expected));
  expect_work_on_own_devices(found.stats());
}

TEST_P(MapOnly, GivesNothingWhereNothingIsEmitted) {
  const std::vector<std::uint16_t> never(10);
  for (const std::size_t count : {0, 5000}) {
    const auto found =
        twinfold::run(test::repeat_by_digit{0, {never}},
                      twinfold::items(std::vector<std::int64_t>(count)), make_context());
    EXPECT_TRUE(found.empty());
    EXPECT_TRUE(found.begin() == found.end());
  }
}

TEST_P(MapOnly, TellsLinesAndWordsTheirPlaces) {
  const std::vector<source> sources{source::memory("\xEF\xBB\xBFone two\r\n\nthree\rfour"),
                                    source::memory(""), source::memory(" five\n")};
  for (const std::size_t chunk_size : {0, 1, 2, 3, 7}) {
    EXPECT_THAT(places_in(twinfold::run(test::placed_text{}, twinfold::lines(sources),
                                        make_context(chunk_size))),
                ElementsAre(placed_record{0, 3, "one two"}, placed_record{0, 12, ""},
                            placed_record{0, 13, "three"}, placed_record{0, 19, "four"},
                            placed_record{2, 0, " five"}));
    EXPECT_THAT(places_in(twinfold::run(test::placed_text{}, twinfold::words(sources),
                                        make_context(chunk_size))),
                ElementsAre(placed_record{0, 3, "one"}, placed_record{0, 7, "two"},
                            placed_record{0, 13, "three"}, placed_record{0, 19, "four"},
                            placed_record{2, 1, "five"}));
  }
}

TEST_P(MapOnly, TellsRowsTheirPlacesAmongCommentsAndBlankLines) {
  for (const bool at_blanks : {false, true}) {
    const std::string gap = at_blanks ? " \t " : ",";
    std::string text = "a" + gap + "b\n";
    std::vector<placed_record> expected;
    for (int i = 0; i < 4000; ++i) {
      if (i % 700 == 1) text += "# a note\r\n";
      if (i % 11 == 3) text += "\n";
      const std::string cell = std::to_string(i) + (i % 5 == 0 && !at_blanks ? "\n" : "");
      expected.emplace_back(1, text.size(), cell);
      text.append("x").append(gap).append("\"").append(cell) += i % 3 == 0 ? "\"\r\n" : "\"\n";
    }
    const auto table = twinfold::rows({source::memory(""), source::memory(text)},
                                      {.split_at_blanks = at_blanks, .comment = "#"});
    for (const std::size_t chunk_size : {0, 50, 3000})
      EXPECT_TRUE(places_in(twinfold::run(test::placed_cells{}, table.select({1}),
                                          make_context(chunk_size))) == expected);
  }
}

TEST_P(MapOnly, LeavesNoTraceOfASkippedRow) {
  std::string text = "a\n";
  std::vector<placed_record> expected;
  for (int i = 0; i < 30'000; ++i) {
    const std::string cell = i % 997 == 0 ? "bad" : std::to_string(i);
    if (cell != "bad") expected.emplace_back(0, text.size(), cell);
    text += cell + '\n';
  }
  const auto found = twinfold::run(test::placed_cells{},
                                   twinfold::rows(source::memory(text), {.skip_bad_rows = true}),
                                   make_context(100));
  EXPECT_TRUE(places_in(found) == expected);
  EXPECT_EQ(found.stats().bad_rows, 31);
}

TEST_P(MapOnly, ReportsTheFirstRecordThatFails) {
  const std::vector<std::uint16_t> once(10, 1);
  std::vector<std::int64_t> items(9000, 1);
  std::fill(items.begin() + 4321, items.end(), -1);
  EXPECT_EQ(
      test::message_of([&] {
        twinfold::run(test::repeat_by_digit{0, {once}}, twinfold::items(items), make_context(64));
      }),
      "<memory>: the item at index 4321: it is negative\n  Take it out.");
}

struct throws_on_b {
  using output = int;
  static void map(twinfold::bytes line, auto& /*emit*/) {
    if (line == "b") throw std::range_error("b is out of range");
  }
};

TEST(MapOnlyOnCpu, GivesAnExceptionItsPlaceAndKeepsItInside) {
  try {
    twinfold::run(throws_on_b{}, twinfold::lines(source::memory("a\nb\nb\n", "letters")),
                  twinfold::context({.device = device::cpu, .chunk_size = 1}));
    ADD_FAILURE();
  } catch (const twinfold::input_error& failure) {
    EXPECT_STREQ(failure.what(), "letters:2: the line: b is out of range");
    EXPECT_THROW(std::rethrow_if_nested(failure), std::range_error);
  }
}

}  // namespace
