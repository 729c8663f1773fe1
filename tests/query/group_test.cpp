#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "support/backends.hpp"
#include "support/generators.hpp"
#include "support/reference.hpp"

namespace {

using enum twinfold::aggregate_kind;
using twinfold::format;
using twinfold::group_options;
using twinfold::source;

std::string repeated(const std::string& text, int times) {
  std::string all;
  while (times-- > 0) all += text;
  return all;
}

struct group_case {
  const char* name;
  std::string input;
  group_options options;
  std::string output;
};

const group_options by_k{.by = {"k"}};
const group_options sum_v{.aggregates = {{sum, "v"}}};
const group_options all_of_v{.by = {"k"},
                             .aggregates = {{sum, "v"}, {mean, "v"}, {min, "v"}, {max, "v"}}};
const std::string all_of_v_header = "k,sum_v,mean_v,min_v,max_v\n";
const std::string long_number = "1" + repeated("0", 44) + "1.5";

const group_case cases[] = {
    {"keys are never retyped", "k\n007\n7\n7.0\nNA\n\"\"\n\"7\"\n", by_k,
     "k,count\n007,1\n7,2\n7.0,1\n\"\",1\nNA,1\n"},
    {"numbers sort as numbers",
     "k\n10\n9\n-2\n-10\n1e-3\n0\n-0\nnull\n1e300\n100\n-2.5\n123456789\n", by_k,
     "k,count\n-10,1\n-2.5,1\n-2,1\n-0,1\n0,1\n1e-3,1\n9,1\n10,1\n100,1\n123456789,1\n1e300,"
     "1\nnull,1\n"},
    {"one text makes a column sort by bytes", "k\n10\n9\nx\nNA\né\n", by_k,
     "k,count\n10,1\n9,1\nNA,1\nx,1\né,1\n"},
    {"each key column has its own order",
     "a,b\nx,10\nx,9\nxy,1\n,2\n",
     {.by = {"a", "b"}},
     "a,b,count\n\"\",2,1\nx,9,1\nx,10,1\nxy,1,1\n"},
    {"cells do not run together",
     "a,b\nab,c\na,bc\n" + repeated("k", 300) + ",z\n",
     {.by = {"a,b"}},
     "a,b,count\na,bc,1\nab,c,1\n" + repeated("k", 300) + ",z,1\n"},
    {"tenths", "v\n" + repeated("0.1\n", 10), sum_v, "sum_v\n1\n"},
    {"past 2^63", "v\n" + repeated("9223372036854775807\n", 4), sum_v,
     "sum_v\n36893488147419103228\n"},
    {"past 2^127", "v\n" + repeated(repeated("9", 38) + "\n", 10), sum_v,
     "sum_v\n" + repeated("9", 38) + "0\n"},
    {"far exponents cancel", "v\n1e300\n0.25\n-1e300\n", sum_v, "sum_v\n0.25\n"},
    {"no minus zero", "k,v\na,-0.0\n", all_of_v, all_of_v_header + "a,0,0,0,0\n"},
    {"extremes across scales", "k,v\na,1e-30\na,-2e-30\na,1e20\na,5\n", all_of_v,
     all_of_v_header + "a,100000000000000000004." + repeated("9", 30) +
         ",25000000000000000000,-0." + repeated("0", 29) + "2,100000000000000000000\n"},
    {"numbers of any length",
     "k,v\na," + long_number + "\na,-1e45\na," + long_number + "\na,-1e45\n", all_of_v,
     all_of_v_header + "a,3,0.75,-1" + repeated("0", 45) + "," + long_number + "\n"},
    {"a row with several scales counts once",
     "a,b,c\n1e-25,2,3e30\nNA,1e-25,1\n",
     {.aggregates = {{count}, {sum, "a,b"}, {min, "c"}}},
     "count,sum_a,sum_b,min_c\n2,0." + repeated("0", 24) + "1,2." + repeated("0", 24) + "1,1\n"},
    {"the mean is rounded once",
     "k,v\na,0.1\na,0.2\nb,1\nb,1\nb,2\n",
     {.by = {"k"}, .aggregates = {{mean, "v"}}},
     "k,mean_v\na,0.15\nb,1.3333333333333333\n"},
    {"missing values", "k,v\na,\na,NA\na,n/a\nb,NaN\nb,NULL\nb,\\N\nb,4\n", all_of_v,
     all_of_v_header + "a,,,,\nb,4,4,4,4\n"},
    {"a lone missing total is still a row", "v\nNA\n", sum_v, "sum_v\n\"\"\n"},
    {"totals of no rows", "v\n", {.aggregates = {{count}, {max, "v"}}}, "count,max_v\n0,\n"},
    {"an empty file", "", all_of_v, all_of_v_header},
    {"one column as key and number",
     "v\n\"1\"5\n15\n",
     {.by = {"v"}, .aggregates = {{sum, "v"}}},
     "v,sum_v\n15,30\n"},
    {"no header",
     "a;1\na;2\n",
     {.by = {"1"}, .aggregates = {{sum, "2"}}, .table = {.header = false}},
     "1,sum_2\na,3\n"},
    {"no quoting",
     "k\n\"a\na\n",
     {.by = {"k"}, .table = {.quoting = false}},
     "k,count\n\"\"\"a\",1\na,1\n"},
    {"top: missing last, ties by key",
     "k,v\n10,5\n9,5\n1,\n2,-1\n3,1e30\n",
     {.by = {"k"}, .aggregates = {{sum, "v"}}, .top = 4},
     "k,sum_v\n3,1" + repeated("0", 30) + "\n9,5\n10,5\n2,-1\n"},
    {"top ranks before rounding",
     "k,v\na,1.1\nb,1.2\n",
     {.by = {"k"}, .aggregates = {{max, "v"}}, .top = 1, .round = 0},
     "k,max_v\nb,1\n"},
    {"rounding",
     "k,v\na,2.675\nb,-2.675\nc,-0.004\nd,9.995\n",
     {.by = {"k"}, .aggregates = {{mean, "v"}}, .round = 2},
     "k,mean_v\na,2.68\nb,-2.68\nc,0\nd,10\n"},
};

using Group = test::on_each_backend;
TEST_ON_EACH_BACKEND(Group);

TEST_P(Group, GivesKnownAnswers) {
  for (const std::size_t chunk_size : {0, 3}) {
    const twinfold::context ctx = make_context(chunk_size);
    for (const group_case& each : cases)
      EXPECT_EQ(twinfold::group({source::memory(each.input)}, each.options, ctx).to_string(),
                each.output)
          << each.name;
  }
}

TEST_P(Group, MatchesLaterFilesColumnsByName) {
  const std::vector<source> files = {source::memory(""), source::memory("k,v\na,1"),
                                     source::memory("v;x;k\n2;;a\n"), source::memory("k,v\n"),
                                     source::memory("\n")};
  EXPECT_EQ(twinfold::group(files, all_of_v, make_context()).to_string(),
            all_of_v_header + "a,3,1.5,1,2\n");
}

/// Sums of eighths are exact as doubles, so the machine's arithmetic is a reference.
std::string plain_totals(const std::vector<double>& values) {
  if (values.empty()) return ",,,";
  const double total = std::accumulate(values.begin(), values.end(), 0.0);
  return fmt::format("{},{},{},{}", total, total / static_cast<double>(values.size()),
                     std::ranges::min(values), std::ranges::max(values));
}

TEST_P(Group, MatchesAPlainLoop) {
  EXPECT_TRUE(rc::check([] {
    std::string text = "name,v,k\n";
    std::map<std::pair<int, std::string>, std::vector<double>> groups;
    for (int rows = *rc::gen::inRange(0, 80); rows > 0; --rows) {
      const auto name = *rc::gen::element<std::string>("", "a", "a,b", "say \"hi\"", "two\nlines",
                                                       repeated("n", 40));
      const int key = test::any_from(-2, 2) * 7;
      std::vector<double>& values = groups[{key, name}];
      std::string cell;
      if (test::any_from(0, 5) != 0) {
        const double value = values.emplace_back(test::any_from(-90'000, 90'000) / 8.0);
        cell = fmt::format(
            fmt::runtime(*rc::gen::element<std::string>("{}", "{:.3f}", "{:.22e}", "\"{:+}\"")),
            value);
      }
      text += fmt::format("{},{},{}\n", test::csv_cell(name), cell, key);
    }
    std::string expected = "k,name,sum_v,mean_v,min_v,max_v\n";
    for (const auto& [key, values] : groups)
      expected +=
          fmt::format("{},{},{}\n", key.first, test::csv_cell(key.second), plain_totals(values));

    group_options options = all_of_v;
    options.by.emplace_back("name");
    const twinfold::context ctx = make_context(*test::chunk_sizes(), test::any_from(1U, 4U));
    RC_ASSERT(twinfold::group({source::memory(text)}, options, ctx).to_string() == expected);
  }));
}

TEST_P(Group, KeepsAGroupsScalesTogetherAcrossRanges) {
  constexpr int groups = 30'000;
  std::string text = "k,v\n";
  std::string expected = "k,sum_v\n";
  for (const char* value : {"1e30", "0.5", "-1e30"})
    for (int i = 0; i < groups; ++i) text += fmt::format("{},{}\n", i * 7919 % groups, value);
  for (int i = 0; i < groups; ++i) expected += fmt::format("{},0.5\n", i);
  auto found = twinfold::group({source::memory(text)}, {.by = {"k"}, .aggregates = {{sum, "v"}}},
                               make_context());
  EXPECT_TRUE(found.to_string() == expected);
  expect_work_on_own_devices(found.stats());
}

TEST_P(Group, SumsLongNumbersInAFewEntries) {
  std::string text = "v\n";
  for (int i = 1; i <= 1000; ++i) text += fmt::format("1.{:060}\n", i);
  auto found = twinfold::group({source::memory(text)}, sum_v, make_context());
  EXPECT_EQ(found.to_string(), fmt::format("sum_v\n1000.{:058}\n", 5005));
  EXPECT_LE(found.stats().of("merge", twinfold::device::cpu).groups, 4);
}

TEST(Formats, KeepTextAsText) {
  auto table = twinfold::group(
      {source::memory("count,v\n\"a\tb\",1.5\n東京,\n\"\",-20\n\"q\"\"\\\xff\",3\n")},
      {.by = {"count"}, .aggregates = {{count}, {sum, "v"}}});
  EXPECT_EQ(
      table.to_string(format::tsv),
      "count\tcount\tsum_v\n\"\"\t1\t-20\n\"a\tb\"\t1\t1.5\n\"q\"\"\\\xff\"\t1\t3\n東京\t1\t\n");
  EXPECT_EQ(table.to_string(format::json), R"([
  {"count": "", "count_2": 1, "sum_v": -20},
  {"count": "a\u0009b", "count_2": 1, "sum_v": 1.5},
  {"count": "q\"\\\\xFF", "count_2": 1, "sum_v": 3},
  {"count": "東京", "count_2": 1, "sum_v": null}
]
)");
  EXPECT_EQ(table.to_string(format::table), R"(count    count  sum_v
-------  -----  -----
""           1    -20
a\tb         1    1.5
q"\\xFF      1      3
東京         1
)");
  EXPECT_EQ(twinfold::group({source::memory("k\n")}, by_k).to_string(format::json), "[]\n");
}

}  // namespace
