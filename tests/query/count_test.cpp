#include <algorithm>
#include <random>

#include "support/backends.hpp"
#include "support/generators.hpp"
#include "support/reference.hpp"

namespace {

using twinfold::source;

std::string expected_csv(const std::string& text, const twinfold::count_options& options) {
  const test::value_counts counts =
      options.words ? test::count_words(text) : test::count_lines(text);
  std::vector<std::pair<std::string, std::uint64_t>> rows(counts.begin(), counts.end());
  std::ranges::stable_sort(rows, std::greater(), [](const auto& row) { return row.second; });
  rows.resize(std::min(rows.size(), options.top.value_or(rows.size())));
  std::string csv = options.words ? "word,count\n" : "line,count\n";
  for (const auto& [key, count] : rows)
    csv += test::csv_cell(key) + ',' + std::to_string(count) + '\n';
  return csv;
}

using Count = test::on_each_backend;
TEST_ON_EACH_BACKEND(Count);

TEST_P(Count, MatchesAPlainLoop) {
  const auto texts =
      test::text_of({"a", "b", "\"", ",", " ", "\t", "\n", "\n", "\r\n", "\r", "\v", "\f", "\x08",
                     "\x0e", "\xc2\xa0", std::string(1, '\0'), "\x01", std::string(61, 'w')});
  const std::vector<std::optional<std::uint64_t>> tops = {{}, {}, 0, 1, 3, 1000};
  const auto check = [&] {
    EXPECT_TRUE(rc::check([&](bool words) {
      const std::string text = *texts;
      const twinfold::count_options options{words, *rc::gen::elementOf(tops)};
      auto found =
          twinfold::count({source::memory(text)}, options, make_context(*test::chunk_sizes()));
      RC_ASSERT(found.to_string() == expected_csv(text, options));
    }));
  };
  GetParam() == twinfold::device::cpu ? test::for_each_instruction_set(check) : check();
}

TEST_P(Count, OrdersManyKeysWithLongCommonPrefixes) {
  std::mt19937 random(1);
  std::string text;
  for (int i = 0; i < 120'000; ++i) {
    const auto key = random() % (i % 2 == 0 ? 200 : 1'000'000);
    text += std::string(key % 3 * 20, '/') + std::to_string(key) + '\n';
  }
  for (const twinfold::count_options& options : {twinfold::count_options{}, {.top = 5000}}) {
    auto found = twinfold::count({source::memory(text)}, options, make_context());
    EXPECT_TRUE(found.to_string() == expected_csv(text, options));
    expect_work_on_own_devices(found.stats());
  }
}

TEST_P(Count, TakesKeysLongerThanAnyBuffer) {
  const std::string line(3'000'000, 'k');
  const std::string text = line + "\nshort\n" + line + "x\n" + line;
  EXPECT_TRUE(twinfold::count({source::memory(text)}, {}, make_context(10'000)).to_string() ==
              expected_csv(text, {}));
}

TEST_P(Count, EndsEachSourcesLastRecordAndDropsItsBom) {
  const std::vector<source> parts = {source::memory("\xEF\xBB\xBFx y"), source::memory(""),
                                     source::memory("\xEF\xBB\xBFy")};
  EXPECT_EQ(twinfold::count(parts, {.words = true}, make_context()).to_string(),
            "word,count\ny,2\nx,1\n");
}

}  // namespace
