// Ranks must cut a table between its records, whatever those hold.
#include <gmock/gmock.h>

#include <random>

#include "support/collecting_jobs.hpp"
#include "support/spreads.hpp"

namespace {

using twinfold::context;
using twinfold::source;

using placed = std::pair<std::uint64_t, std::string>;

const twinfold::context_options on_cpu{.device = twinfold::device::cpu, .threads = 2};

/// A table, and each row's place and first cell.
struct made_table {
  std::string text = "a,b\n";
  std::vector<placed> rows;

  void add(const std::string& cell, bool is_quoted) {
    rows.emplace_back(text.size(), cell);
    if (is_quoted) text += '"';
    for (const char byte : cell) text.append(is_quoted && byte == '"' ? 2 : 1, byte);
    text += is_quoted ? "\",x\n" : ",x\n";
  }

  std::size_t next_line() const { return std::ranges::count(text, '\n') + 1; }

  auto run(const context& ctx, twinfold::table_options options = {}) const {
    options.delimiter = ',';
    return twinfold::run(test::placed_cells{},
                         twinfold::rows(source::memory(text, "t"), options).select({0}), ctx);
  }

  void expect_rows(std::size_t ranks, const twinfold::table_options& options = {}) const {
    const auto found = test::joined_over_ranks({ranks}, on_cpu, [&](const context& ctx) {
      std::vector<placed> own;
      for (const auto [at, cell] : run(ctx, options)) own.emplace_back(at.offset(), cell);
      return own;
    });
    EXPECT_TRUE(found == rows) << ranks << " ranks";
  }
};

std::string rows_as_a_cell(std::size_t bytes) {
  std::string cell;
  while (cell.size() < bytes) cell += "looks,like\n";
  return cell;
}

TEST(InputSplit, CutsAmongQuotesLineBreaksAndComments) {
  std::mt19937 random(1);
  for (std::size_t trial = 0; trial < 60; ++trial) {
    made_table table;
    for (auto left = random() % 40; left > 0; --left) {
      if (random() % 5 == 0) table.text += "# an odd \" in a note\n";
      if (random() % 5 == 0) table.add("6\" nail", false);
      std::string cell = "c";
      for (auto size = random() % 12; size > 0; --size) cell += "\n\r\",#a"[random() % 6];
      table.add(cell, true);
    }
    table.expect_rows(2 + trial % 6, {.comment = "#"});
  }
}

TEST(InputSplit, MendsAWrongGuessInsideALongCell) {
  made_table table;
  for (const std::size_t bytes : {10, 1'500'000, 10, 700'000, 10})
    table.add(rows_as_a_cell(bytes), true);
  for (const std::size_t ranks : {2, 3, 7}) table.expect_rows(ranks);
}

TEST(InputSplit, GivesBadRowsTheirTrueLines) {
  made_table table;
  for (int i = 0; i < 3000; ++i)
    table.add(i == 1500 ? rows_as_a_cell(600'000) : "two\nlines", true);
  const std::string place = "t:" + std::to_string(table.next_line()) + ":";
  for (int i = 0; i < 30'000; ++i) table.add(i % 1000 == 0 ? "bad" : "good", false);

  for (const std::size_t ranks : {2, 3, 7}) {
    EXPECT_THAT(test::message_of_all({ranks}, on_cpu, [&](const context& ctx) { table.run(ctx); }),
                testing::StartsWith(place));
    for (const twinfold::statistics& stats : test::on_each_rank(
             {ranks}, on_cpu,
             [&](const context& ctx) { return table.run(ctx, {.skip_bad_rows = true}).stats(); })) {
      EXPECT_EQ(stats.bad_rows, 30);
      EXPECT_THAT(stats.first_bad_rows.at(0), testing::StartsWith(place));
    }
  }
}

TEST(InputSplit, RefusesRanksThatSeeDifferentBytes) {
  const auto count = [](const context& ctx) {
    const char* text = ctx.options().ranks->rank() == 1 ? "a\nb\n" : "a\nc\n";
    twinfold::run(test::placed_text{}, twinfold::lines(source::memory(text, "t")), ctx);
  };
  EXPECT_THAT(test::message_of_all<twinfold::usage_error>({3}, on_cpu, count),
              testing::StartsWith("the ranks see different contents in t"));
}

}  // namespace
