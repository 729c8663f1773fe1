// Rows as the engine finds them, beside a plain reader, with chunks that end anywhere.
#include <gmock/gmock.h>

#include "support/backends.hpp"
#include "support/compare_rows.hpp"
#include "support/generators.hpp"
#include "support/jobs.hpp"
#include "support/reference.hpp"

namespace {

using twinfold::source;

test::value_counts counts_of(const twinfold::result<test::whole_rows>& found) {
  test::value_counts rows;
  for (const auto [key, count] : found) rows.emplace(key, count);
  return rows;
}

/// `body` goes under a header of three columns, of which `columns` are selected.
void check_rows(const std::string& body, const std::vector<std::size_t>& columns,
                twinfold::table_options options, const twinfold::context& ctx) {
  options.delimiter = ',';
  options.skip = 0;
  RC_ASSERT(test::compare_rows("a,b,c\n" + body, options, columns, ctx) == "");
}

/// Mostly good rows, with every way to spell a cell and end a line.
std::string any_table() {
  const std::string long_text(70, 'y');
  const auto inside =
      rc::gen::scale(0.08, test::text_of({"x", ",", "\n", "\r\n", "\r", "\n#", "\"\"", long_text}));
  const auto plain =
      rc::gen::element<std::string>("", "", "x", "6\" nail", "x\"", "x\"\"", " ", long_text);
  const bool is_simple = *rc::gen::arbitrary<bool>();  // Only these reach the fastest path.
  std::string text;
  for (int rows = *rc::gen::inRange(0, 25); rows > 0; --rows) {
    for (int field = 0; field < 3; ++field) {
      if (field > 0) text += ',';
      if (*rc::gen::arbitrary<bool>())
        text += *plain;
      else if (is_simple)
        text += *rc::gen::element<std::string>("\"\"", "\"x\"", "\"x,\ny\"", "\",\"");
      else
        text += '"' + *inside + '"' + *rc::gen::element<std::string>("", "", "", "z", "z\"");
    }
    text += is_simple ? *rc::gen::element<std::string>("\n", "\r\n")
                      : *rc::gen::element<std::string>("\n", "\r\n", "\n\n", "\n\r\n", "\n,\n",
                                                       "\r", "\r\r\n", "\r\r", "\n \n");
  }
  if (*rc::gen::arbitrary<bool>() && !text.empty()) text.pop_back();
  return text;
}

std::vector<std::size_t> any_columns() {
  const std::vector<std::vector<std::size_t>> choices = {{0, 1, 2}, {2, 0}, {1, 1}, {}};
  return *rc::gen::elementOf(choices);
}

class Rows : public test::on_each_backend {
 protected:
  static void on_each_scanner(const std::function<void()>& check) {
    GetParam() == twinfold::device::cpu ? test::for_each_instruction_set(check) : check();
  }
};
TEST_ON_EACH_BACKEND(Rows);

TEST_P(Rows, OfGoodTablesMatchThePlainReader) {
  on_each_scanner([] {
    EXPECT_TRUE(rc::check([] {
      const std::string body = any_table();
      check_rows(body, any_columns(), {}, make_context(*test::chunk_sizes()));
    }));
  });
}

TEST_P(Rows, OfAnyBytesMatchItOrFailOnItsLine) {
  on_each_scanner([] {
    EXPECT_TRUE(rc::check([] {
      std::string body = any_table();
      body += *test::text_of(
          {"x", "\"", "\"\"", ",", "\n", "\r", ",,\n", "x,\"", "\",x\n", "\n#", "\n##,\"", "#"});
      const auto seldom = [] { return test::any_from(0, 3) == 0; };
      const twinfold::table_options options{
          .quoting = !seldom(),
          .comment = *rc::gen::element<std::string>("", "#", "##"),
          .ragged = seldom(),
          .skip_bad_rows = !seldom()};
      check_rows(body, any_columns(), options, make_context(*test::chunk_sizes()));
    }));
  });
}

TEST_P(Rows, WithEscapesPaddingAndRepeatedHeadersMatchIt) {
  on_each_scanner([] {
    EXPECT_TRUE(rc::check([] {
      const std::string body =
          *test::text_of({"x,y,z\n", "x, \"y,\n\" ,z\n", "a,b,c\n", "a,b,c\r\n", "\xEF\xBB\xBF",
                          "x\\,,\"\\\"\",\\\n\n", "x", "\\", "\\\\", "\\N", "\\0", "\"", "\"\"",
                          " ", ", \"", ",", "\n", "\r\n", "#"});
      twinfold::table_options options{.quoting = test::any_from(0, 3) != 0,
                                      .comment = *rc::gen::element<std::string>("", "#"),
                                      .skip_bad_rows = test::any_from(0, 3) != 0};
      if (*rc::gen::arbitrary<bool>()) options.escape = twinfold::escape_style::backslash;
      const std::string start = *rc::gen::element<std::string>("1,2,3\n", "1, \"2\", 3\n");
      check_rows(start + body, any_columns(), options, make_context(*test::chunk_sizes()));
    }));
  });
}

TEST_P(Rows, InsideAQuoteThatSpansManyChunksAreOneCell) {
  std::string lookalike;
  for (int i = 0; i < 20'000; ++i) lookalike += "1,2,3\n";
  const std::string text = "a,b,c\n1,2,3\n\"" + lookalike + "\",2,3\n1,2,3\n";
  for (const std::size_t chunk_size : {0, 1000, 50'000}) {
    const auto found =
        twinfold::run(test::whole_rows{}, twinfold::rows(source::memory(text)).select({0}),
                      make_context(chunk_size));
    EXPECT_EQ(counts_of(found), (test::value_counts{{"1\x1f", 2}, {lookalike + "\x1f", 1}}));
  }
}

TEST(Delimiter, IsDetected) {
  const std::pair<const char*, std::vector<std::string>> cases[] = {
      {"a,b\n1,2\n", {"a", "b"}},
      {"a;b\n1,5;2,5\n", {"a", "b"}},
      {"a\tb\nx, y\t2\n", {"a", "b"}},
      {"a|b\n1|2\n", {"a", "b"}},
      {"Datum, Uhrzeit;Wert\n1.1., 12:00;3,5\n", {"Datum, Uhrzeit", "Wert"}},
      {"id,\"x;y\"\n1,\"2;3\"\n", {"id", "x;y"}},
      {"id,a|b,c\n1,2,3\n", {"id", "a|b", "c"}},
      {"\xEF\xBB\xBF\n;\n\"a\nb\";c\r\n", {"a\nb", "c"}},
      {"id,from|to,n\n1,a|b,5\n", {"id", "from|to", "n"}},
      {"bob,Moz (X11; Linux),200,5\nann,Moz (Mac; Intel),200,7\n",
       {"bob", "Moz (X11; Linux)", "200", "5"}},
      {"Meier, Hans;1,5\nHuber, Eva;2,5\n", {"Meier, Hans", "1,5"}},
      {"Datum, Uhrzeit;v\n1.1., 10;1\n1.1., 11\n", {"Datum, Uhrzeit", "v"}},
      {"1,2,3\n4,5,6\n", {"1", "2", "3"}},
      {"only\n1\n", {"only"}},
      {"k;v\na;x,y,z\nb;x,y,z\n", {"k", "v"}},
  };
  for (const auto& [text, columns] : cases)
    EXPECT_EQ(twinfold::rows(source::memory(text)).columns(), columns) << text;
}

TEST(Header, IsFoundBelowNotesAndNeverBelowData) {
  const std::pair<const char*, std::vector<std::string>> cases[] = {
      {"Title\nk,v\na,1\n", {"k", "v"}},
      {"Title\nk,v\na,b\n", {"k", "v"}},
      {"one\ntwo\nthree\nk;v\na;1,5\n", {"k", "v"}},
      {"Sales, 2026\nk;v\na;1,5\nb;2,5\n", {"k", "v"}},
      {"Sales, March\n\nk,v\na,1\nb,2\n", {"k", "v"}},
      {"Title,,\n,,\nk,v,w\na,1,2\n", {"k", "v", "w"}},
      {"# made by x, y\nk,v\na,1\nb,2\n", {"k", "v"}},
      {"Source,Bank\n\nname,2019,2020\na,1.5,2\n", {"name", "2019", "2020"}},
      {"Title\nk,v\na,1,\nb,2,\n", {"k", "v"}},
      {"Report,,\nAccount,123,\nk,v,w\na,1,2\nb,2,3\n", {"k", "v", "w"}},
      {"Title\nk,v,\na,1,x\nb,2,y\n", {"k", "v", ""}},
      {"k,v,\na,b,\n\nc,d,e\nf,g,h\n", {"k", "v", ""}},
      {"k,v\na,1,5\nb,2,5\n", {"k", "v"}},
      {"k,v\na,b,c\nd,e,f\n", {"k", "v"}},
      {"k,v\n\na,1\nb,2\n", {"k", "v"}},
      {"k,v\na,1\n\nk2,v2\nb,2\nc,3\n", {"k", "v"}},
      {"k,\na,1\nb,2\n", {"k", ""}},
      {",v\na,b\nc,d\n", {"", "v"}},
      {"#k,v\na,1\nb,2\n", {"#k", "v"}},
      {"k,v,,,,\na,b,,,,\n", {"k", "v", "", "", "", ""}},
      {"name\nSmith, John\nDoe, Jane\n", {"name"}},
  };
  for (const auto& [text, columns] : cases)
    EXPECT_EQ(twinfold::rows(source::memory(text)).columns(), columns) << text;
}

TEST(Delimiter, IsNotGuessedBetweenEquals) {
  EXPECT_EQ(test::message_of([] { twinfold::rows(source::memory("from|to,count\na|b,1\n", "t")); }),
            "t: the delimiter could be \",\" or \"|\"\n  Say which with --delimiter.");
}

TEST(Delimiter, OfTheFirstFileHoldsWhereItFits) {
  const auto table =
      twinfold::rows({source::memory("a,1\n"), source::memory("x;y;z,3\n")}, {.header = false});
  EXPECT_EQ(counts_of(twinfold::run(test::whole_rows{}, table.select({0}))),
            (test::value_counts{{"a\x1f", 1}, {"x;y;z\x1f", 1}}));
}

TEST(Columns, AreFoundByWholeNameThenByList) {
  const auto table = twinfold::rows(source::memory("x,\"x,y\",y,1,2020\n"));
  using testing::ElementsAre;
  EXPECT_THAT(table.find_columns("x,y"), ElementsAre(1));
  EXPECT_THAT(table.find_columns("y,x"), ElementsAre(2, 0));
  EXPECT_THAT(table.find_columns("1,2,2020"), ElementsAre(3, 1, 4));
  for (const char* unknown : {"0", "6", "x,", "z"})
    EXPECT_THROW(table.find_columns(unknown), twinfold::input_error) << unknown;
  EXPECT_THROW(table.select({5}), twinfold::usage_error);
}

}  // namespace
