#include <gmock/gmock.h>

#include "support/backends.hpp"

namespace {

using testing::StartsWith;
using twinfold::source;

const twinfold::group_options fares{.by = {"city"},
                                    .aggregates = {{twinfold::aggregate_kind::sum, "fare"}}};

class GroupErrors : public test::on_each_backend {
 protected:
  static std::string error_for(const std::vector<std::string>& texts, std::size_t chunk_size = 0) {
    std::vector<source> files;
    files.reserve(texts.size());
    for (const std::string& text : texts)
      files.push_back(source::memory(text, files.empty() ? "one" : "two"));
    return test::message_of([&] { twinfold::group(files, fares, make_context(chunk_size)); });
  }
};
TEST_ON_EACH_BACKEND(GroupErrors);

TEST_P(GroupErrors, NameThePlaceTheCauseAndARemedy) {
  const std::pair<std::vector<std::string>, std::string> cases[] = {
      {{"city,fare\nZürich,tbd\n"},
       "one:2:8: column \"fare\" holds \"tbd\": that is not a number\n  Correct"},
      {{"city,fare\r\n\r\n\"a\"\"\r\nb\",1\r\n\"c\"\"\nd\",\x1b\r\n"},
       R"(one:6: column "fare" holds "\x1B")"},
      {{"\xEF\xBB\xBF\ncity,fare\na,1e401"},
       "one:3:3: column \"fare\" holds \"1e401\": that number is out of range\n  A"},
      {{"city,fare\na,1\nb\n"},
       "one:3: the row has 1 field but the header has 2: column \"fare\" is missing\n  Complete"},
      {{"city,fare\na,1,2\nb\n"},
       "one:2: the row has 3 fields but the header has 2: there is more after column \"fare\"\n  A "
       "cell"},
      {{"city,fare\na,1\n\"b\nc\",\"2\nd,3\n"},
       "one:4:4: the quote that opens column \"fare\" is never closed\n  Close"},
      {{"city,\"fare\na,1\n"}, "one:1:6: the quote that opens column 2 is never closed"},
      {{"city,fare\na,x\n\"b"}, "one:2:3: "},
      {{"city,fare\na,x\nb\n"}, "one:2:3: "},
      {{"town,fare\n"},
       "one: there is no column \"city\"\n  The nearest names on line 1 are \"town\", \"fare\"."},
      {{"city,fare,city\n"}, "one: columns 1 and 3 are both called \"city\""},
      {{"city,fare\na,1\n", "city,tip\n"}, "two: there is no column \"fare\""},
      {{"city,fare\na,1\n", "fare;city\n1;a\nx;b\n"}, "two:3:1: column \"fare\""},
      {{"city,fare\na,x\n", "city,tip\n"}, "one:2:3: "},
      {{"city,fare\na,1\n", "b,2\n"}, "two: the first row names no column of one"},
      {{"city,fare\ra,1\r\r\n\"b\rc\",2\r\rd,x\r"}, "one:6:3: "},
      {{"\x1F\x8B\x08..."}, "one: the gzip archive is "},
  };
  for (const auto& [texts, message] : cases)
    for (const std::size_t chunk_size : {0, 1, 7})
      EXPECT_THAT(error_for(texts, chunk_size), StartsWith(message));
}

TEST_P(GroupErrors, AreTheFirstInTheFileHoweverManyFollow) {
  std::string text = "city,fare\n";
  for (int i = 0; i < 20'000; ++i) text += "\"a\nb\",1\n";
  text += "c,first\n";
  for (int i = 0; i < 20'000; ++i) text += i % 2 == 0 ? "c,later\n" : "short\n";
  for (const std::size_t chunk_size : {0, 50, 4000})
    EXPECT_THAT(error_for({text}, chunk_size),
                StartsWith("one:40002:3: column \"fare\" holds \"first\""));
}

}  // namespace
