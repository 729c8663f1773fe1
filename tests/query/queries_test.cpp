// The rules of `group` beyond sums, a small case for each. tests/cli holds the large ones.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "support/backends.hpp"

namespace {

using enum twinfold::aggregate_kind;
using twinfold::group_options;
using twinfold::source;

struct query_case {
  const char* name;
  std::string input;
  group_options options;
  std::string output;
};

group_options of_v(std::initializer_list<twinfold::aggregate_kind> kinds,
                   const char* date_format = "") {
  group_options options{.date_format = date_format};
  for (const twinfold::aggregate_kind kind : kinds) options.aggregates.push_back({kind, "v"});
  return options;
}
group_options by(const char* keys, const char* date_format = "") {
  return {.by = {keys}, .date_format = date_format};
}
group_options where(std::vector<std::string> conditions) {
  return {.aggregates = {{sum, "n"}}, .where = std::move(conditions)};
}
group_options sorted(const char* columns, std::optional<std::uint64_t> limit = {}) {
  return {.by = {"a,b"}, .aggregates = {{sum, "v"}}, .sort = {columns}, .limit = limit};
}

// Each row has its own bit, so a sum says which rows passed.
const std::string codes =
    "n,zip,built in,a<b\n1,01234,x y,1\n2,1234,\"p,q\",2\n4,,it's,3\n8,NA, ,4\n";
const std::string unsorted = "a,b,v\nx,10,1\nx,9,1\ny,,5\ny,2,\nz,2,-1\n";

const query_case answers[] = {
    {"a large mean cancels nothing", "v\n1e15\n1000000000000001\n1000000000000002\n",
     of_v({variance, standard_deviation}), "var_v,stddev_v\n1,1\n"},
    {"a variance past all doubles", "v\n1e200\n-1e200\n", of_v({variance}),
     "var_v\n2" + std::string(400, '0') + "\n"},
    {"a deviation between two doubles goes to the even one",
     "v\n-9007199254740995\n0\n9007199254740995\n", of_v({standard_deviation}),
     "stddev_v\n9007199254740996\n"},
    {"one number has no spread", "v\n5\nNA\n", of_v({median, variance}), "median_v,var_v\n5,\n"},
    {"no rows", "v\n", of_v({median, count_distinct, first}),
     "median_v,count_distinct_v,first_v\n,0,\n"},
    {"an empty file",
     "",
     {.by = {"ts:day"}, .aggregates = {{quantile, "v:0.5"}, {min, "v"}}, .where = {"v > 1"}},
     "ts:day,p50_v,min_v\n"},
    {"a group of missing values stays",
     "k,v\na,\nb,1\n",
     {.by = {"k"}, .aggregates = {{median, "v"}, {count}}},
     "k,median_v,count\na,,1\nb,1,1\n"},
    {"columns share a fraction",
     "a,b\n0,10\n1,20\n",
     {.aggregates = {{quantile, "a,b:0.995,a:.25"}}, .round = 2},
     "p99.5_a,p99.5_b,p25_a\n1,19.95,0.25\n"},
    {"values differ as keys do", "v\n7\n007\n7.0\n\"7\"\nNA\n\"\"\n", of_v({count_distinct}),
     "count_distinct_v\n4\n"},
    {"picks skip missing values",
     "v\nNA\n-\nb\na\nc\nb2\n null \n",
     {.aggregates = {{first, "v"}, {last, "v"}, {min, "v"}, {max, "v"}},
      .table = {.missing = {"-"}}},
     "first_v,last_v,min_v,max_v\nb,b2,a,c\n"},
    {"picked numbers lose their style", "v;w\n\"1.200,50 €\";1\n2;1\ntbd;1\n", of_v({first, last}),
     "first_v,last_v\n1200.5,tbd\n"},
    {"text may hold a number", "v\nb\n9\n10\na\nc\n", of_v({min}), "min_v\n10\n"},
    {"declared text",
     "v\n9\n10\n",
     {.aggregates = {{max, "v:text"}, {max, "v"}}},
     "max_v,max_v\n9,10\n"},
    {"only rows that pass say what a column holds",
     "k,v\nt,a\nt,b\nt,c\nn,9\nn,10\n",
     {.aggregates = {{max, "v"}}, .where = {"k = n"}},
     "max_v\n10\n"},
    {"dates come out as ISO", "v\n31.01.2026\n1.2.2025\n", of_v({min, max, last}, "%d.%m.%Y"),
     "min_v,max_v,last_v\n2025-02-01,2026-01-31,2025-02-01\n"},
    {"the dates of a web log", "v\n[10/Oct/2000:13:55:36 -0700]\n", of_v({max}, "[%d/%b/%Y:%T %z]"),
     "max_v\n2000-10-10T13:55:36-07:00\n"},
    {"a date's part is as written", "t\n2026-01-31T23:30:00-08:00\n 2024-02-29 \nNA\n", by("t:day"),
     "t:day,count\n\"\",1\n2024-02-29,1\n2026-01-31,1\n"},
    {"years of two digits", "t\n1/2/68\n1/2/69\n", by("t:month", "%m/%d/%y"),
     "t:month,count\n1969-01,1\n2068-01,1\n"},
    {"ranges count characters", "c\nZürich\nZü\n東京都\n", by("c:1-2,1:3,c:4-"),
     "c:1-2,c:3,c:4-,count\nZü,\"\",\"\",1\nZü,r,ich,1\n東京,都,\"\",1\n"},
    {"a name with a colon wins",
     "t,t:year,\"p,q\"\n2026-01-31,x,yz\n",
     {.by = {"t:year,t:month", "t:year:1", "p,q:2"}},
     "t:year,t:month,t:year:1,\"p,q:2\",count\nx,2026-01,x,z,1\n"},
    {"a bare number", codes, where({"zip=1234"}), "sum_n\n3\n"},
    {"a zero in front makes text", codes, where({"zip = 01234"}), "sum_n\n1\n"},
    {"so do quotes", codes, where({"zip = '1234'"}), "sum_n\n2\n"},
    {"an empty text", codes, where({"zip = \"\""}), "sum_n\n4\n"},
    {"missing", codes, where({"zip IS MISSING"}), "sum_n\n12\n"},
    {"not missing", codes, where({"built in is not missing"}), "sum_n\n7\n"},
    {"contains", codes, where({"zip contains 23", "n > 1"}), "sum_n\n2\n"},
    {"a list with quotes", codes, where({"built in in ('p,q', 'it''s', x)"}), "sum_n\n6\n"},
    {"a sign in a name", codes, where({"a<b<3", "'a<b' >= 2"}), "sum_n\n2\n"},
    {"a row that is filtered out is parsed no further",
     "k,n,t\na,1,2026-01-31\nb,x,y\n",
     {.by = {"t:year"},
      .aggregates = {{median, "n"}},
      .where = {"n > 0", "t > 2020-01-01", "k = a"}},
     "t:year,median_n\n2026,1\n"},
    {"nor does it settle a column's style", "k,n\nus,\"$1,200.50\"\nde,\"1.200,50 €\"\n",
     where({"k = de"}), "sum_n\n1200.5\n"},
    {"bad rows leave no value",
     "a,b\n1,1\n9,x\n",
     {.aggregates = {{median, "a,b"}, {count}}, .table = {.skip_bad_rows = true}},
     "median_a,median_b,count\n1,1,1\n"},
    {"ties go by key, and missing last", unsorted, sorted("sum_v"),
     "a,b,sum_v\nz,2,-1\nx,9,1\nx,10,1\ny,\"\",5\ny,2,\n"},
    {"a key sorts in its own order", unsorted, sorted("B:desc,1:desc"),
     "a,b,sum_v\nx,10,1\nx,9,1\nz,2,-1\ny,2,\ny,\"\",5\n"},
    {"a limit alone", unsorted, {.by = {"b"}, .limit = 2}, "b,count\n2,2\n9,1\n"},
    {"a limit of none", unsorted, sorted("a", 0), "a,b,sum_v\n"},
};

const query_case bad_inputs[] = {
    {"stray text", "v\n1\n2\n-\n-\n-\n", of_v({max}),
     "t:4:1: column \"v\" holds \"-\": that is not a number"},
    {"a unit", "v\n9 kg\n10 kg\n", of_v({max}), "put :text or :date after its name"},
    {"in a median", "v\n1\nx\n", of_v({median}), "t:3:1: column \"v\" holds \"x\""},
    {"in a condition", codes, where({"built in > 1"}), "t:2:9: column \"built in\" holds \"x y\""},
    {"stray text among dates", "v\n2026-01-31\nsoon\n", of_v({min}),
     "t:3:1: column \"v\" holds \"soon\": that is not an ISO date"},
    {"no such day", "t\n2100-02-29\n", by("t:year"), "t:2:1: "},
    {"a date with no format", "v\n31.01.2026\n", of_v({max}), "give --date-format '%d.%m.%Y'."},
    {"either order", "t\n01/02/2026 10:30\n", by("t:day"), "'%d/%m/%Y %H:%M' or '%m/%d/%Y %H:%M'"},
    {"the wrong order", "t\n01/02/2026\n01/13/2026\n", by("t:day", "%d/%m/%Y"),
     "t:3:1: column \"t\" holds \"01/13/2026\": that is not a date in the form of --date-format"},
    {"no such column", codes, where({"zap = 1"}), "there is no column \"zap\""},
    {"nor with a part", codes, by("n,zap:1-2"), "there is no column \"zap\""},
};

const std::pair<group_options, const char*> bad_options[] = {
    {where({"zip"}), "it compares nothing"},
    {where({"zip ="}), "a value is missing"},
    {where({"zip in 1,,2"}), "a value is missing"},
    {where({"zip => 1"}), "that is no comparison"},
    {where({"zip = 'a"}), "a quote is never closed"},
    {where({"zip = 'a' b"}), "there is more after the quotes"},
    {where({"zip > 1 && n < 2"}), "it holds two conditions"},
    {where({"zip > 1,5"}), "is not a plain number"},
    {where({"zip > 31.01.2026"}), "--date-format '%d.%m.%Y'"},
    {where({"zip > 2026-02-30"}), "is not an ISO date"},
    {by("zip:decade"), "a key has no part \"decade\""},
    {by("zip:3-1"), "a key has no part"},
    {by("zip:0-1"), "a key has no part"},
    {by("zip:"), "a key has no part"},
    {by("zip:day", "%d.%m"), "it has no year"},
    {by("zip:day", "%d.%M.%Y"), "no month"},
    {by("zip:day", "%Y%"), "means nothing"},
    {{.aggregates = {{quantile, "n"}}}, "--quantile needs a fraction"},
    {{.aggregates = {{quantile, "n:90"}}}, "a quantile cannot be \"90\""},
    {{.aggregates = {{min, "n:txt"}}}, "give number, date, time or text"},
    {{.by = {"n"}, .sort = {"n,zip:desc"}}, "largest first: \"n\", \"count\"."},
    {{.top = 1, .sort = {"count"}}, "Give --limit in place of --top"},
};

class Queries : public test::on_each_backend {
 protected:
  static std::string answer(const std::string& input, const group_options& options,
                            const twinfold::context& ctx) {
    return twinfold::group({source::memory(input, "t")}, options, ctx).to_string();
  }
};
TEST_ON_EACH_BACKEND(Queries);

TEST_P(Queries, GiveKnownAnswers) {
  for (const std::size_t chunk_size : {0, 3}) {
    const twinfold::context ctx = make_context(chunk_size);
    for (const query_case& each : answers)
      EXPECT_EQ(answer(each.input, each.options, ctx), each.output) << each.name;
  }
}

TEST_P(Queries, NameWhatIsWrong) {
  const twinfold::context ctx = make_context();
  for (const query_case& each : bad_inputs)
    EXPECT_THAT(test::message_of([&] { answer(each.input, each.options, ctx); }),
                testing::HasSubstr(each.output))
        << each.name;
  for (const auto& each : bad_options)
    EXPECT_THAT(test::message_of<twinfold::usage_error>([&] { answer(codes, each.first, ctx); }),
                testing::HasSubstr(each.second));
}

// Enough values for the ordering stage to move entries, which are of two sizes.
TEST_P(Queries, ShareAGroupWithHalfOfAllValues) {
  constexpr int half = 150'000;
  constexpr int others = 100;
  const std::string long_name(40, 'n');
  std::string text = "k,v\n";
  for (int i = 0; i < half; ++i) {
    text += fmt::format("0,{}\n", i * 7919L % half);
    text += fmt::format("{}{:02},-{}.5\n", i % 2 == 0 ? "a" : long_name, i % others, i / others);
  }
  std::string expected = "k,median_v,p10_v,sum_v\n0,74999.5,14999.9,11249925000\n";
  for (const int odd : {0, 1})
    for (int i = odd; i < others; i += 2)
      expected += fmt::format("{}{:02},-750,-1349.6,-1125000\n", odd == 0 ? "a" : long_name, i);
  EXPECT_EQ(
      answer(text, {.by = {"k"}, .aggregates = {{median, "v"}, {quantile, "v:0.1"}, {sum, "v"}}},
             make_context()),
      expected);
}

TEST_P(Queries, LearnAColumnFromALaterFile) {
  const std::vector<source> files = {source::memory("k,v\na,\n"), source::memory("v,k\nx,a\n")};
  EXPECT_EQ(twinfold::group(files, of_v({max}), make_context()).to_string(), "max_v\nx\n");
}

}  // namespace
