// Streams of keys that take the cache and the partitions through each of their states.
#include <fmt/format.h>

#include <random>

#include "support/backends.hpp"

namespace {

using twinfold::device;
using twinfold::source;

constexpr std::size_t row_count = 240'000;

struct key_pattern {
  const char* name;
  std::size_t (*key_of)(std::size_t row, std::size_t random);  // Below `row_count`.
};

constexpr key_pattern rare_repeats{"rare repeats", [](std::size_t row, std::size_t random) {
                                     return row % 40 == 0 ? random % row_count : row;
                                   }};
constexpr key_pattern late_repeats{
    "distinct, and then all again",
    [](std::size_t row, std::size_t) { return row % (row_count / 2); }};
constexpr key_pattern patterns[] = {
    {"one hot key among distinct ones",
     [](std::size_t row, std::size_t random) { return random % 2 == 0 ? 7 : row; }},
    {"hot keys that change",
     [](std::size_t row, std::size_t random) { return row / 8 + random % 100; }},
    {"a long tail",
     [](std::size_t, std::size_t random) { return random % row_count >> random / row_count % 18; }},
};

/// Keys sort as their numbers do, and a tenth of them are too long for the cache's first cells.
std::string key_text(std::size_t key) {
  return fmt::format("k{:06}{:x<{}}", key, "", key % 10 == 0 ? key % 70 : 0);
}

class KeyPatterns : public test::on_each_backend {
 protected:
  /// Checks the sum of the row numbers by key. Returns how many more entries than groups the sort
  /// was given.
  static std::size_t check(const key_pattern& pattern) {
    std::mt19937_64 random(1);
    std::string text = "k,v\n";
    std::vector<std::size_t> sums(row_count);
    for (std::size_t row = 0; row < row_count; ++row) {
      const std::size_t key = pattern.key_of(row, random());
      text += fmt::format("{},{}\n", key_text(key), row + 1);
      sums[key] += row + 1;
    }
    std::string expected = "k,sum_v\n";
    for (std::size_t key = 0; key < row_count; ++key)
      if (sums[key] != 0) expected += fmt::format("{},{}\n", key_text(key), sums[key]);

    auto found = twinfold::group(
        {source::memory(text)}, {.by = {"k"}, .aggregates = {{twinfold::aggregate_kind::sum, "v"}}},
        make_context(40'000, 2));
    EXPECT_TRUE(found.to_string() == expected) << pattern.name;
    EXPECT_TRUE(found.to_string() == expected) << pattern.name << ", written again";
    const twinfold::statistics& stats = found.stats();
    return stats.of("order", device::cpu).groups + stats.of("order", device::gpu).groups -
           stats.of("write", device::cpu).records;
  }
};
TEST_ON_EACH_BACKEND(KeyPatterns);

TEST_P(KeyPatterns, GiveTheSumsOfAPlainLoop) {
  for (const key_pattern& pattern : patterns) check(pattern);
}

TEST_P(KeyPatterns, LeaveRareRepeatsToTheSort) {
  EXPECT_EQ(check(rare_repeats) > 0, GetParam() != device::gpu);
}

TEST_P(KeyPatterns, AreMergedAfterAllOnceRepeatsAreCommon) {
  // Of two devices, each may see a key just once.
  EXPECT_LE(check(late_repeats), GetParam() == device::both ? row_count / 2 : 0);
}

}  // namespace
