#include "columns/cpu/numbers.hpp"

#include <regex>

#include "core/decimal.hpp"
#include "support/backends.hpp"
#include "support/describe_number.hpp"
#include "support/generators.hpp"

namespace {

using test::describe;
using twinfold::detail::decimal;
using twinfold::detail::decimal_rule;
using twinfold::detail::fixed_point;
using twinfold::detail::number_style;

std::string expected_for(const std::string& cell) {
  static const std::regex missing(R"( *(|na|n/a|nan|null|\\n) *)", std::regex::icase);
  static const std::regex number(R"( *([+-]?)(?=\.?\d)(\d*)\.?(\d*)(?:[eE]([+-]?\d+))? *)");
  if (std::regex_match(cell, missing)) return describe({.scale = fixed_point::missing});
  std::smatch parts;
  if (!std::regex_match(cell, parts, number)) return describe({.scale = fixed_point::invalid});
  const double exponent = parts[4].matched ? std::strtod(parts.str(4).c_str(), nullptr) : 0;
  if (std::abs(exponent) > 400) return describe({.scale = fixed_point::out_of_range});
  const std::string digits = parts.str(2) + parts.str(3);
  if (digits.find_last_not_of('0') - digits.find_first_not_of('0') >= 38)
    return describe({.scale = fixed_point::too_long});
  return decimal(parts[1] == "-", digits,
                 static_cast<int>(exponent) - static_cast<int>(parts.length(3)))
      .to_string();
}

/// What follows a cell must not matter, even where it could be part of a number.
std::string read_among(const std::string& cell, const std::string& after,
                       const number_style& style) {
  const std::string text = cell + after + std::string(twinfold::detail::text_padding, '7');
  // Every other row is no number, which takes the column through each of its readers in turn.
  const auto size = static_cast<std::uint32_t>(cell.size());
  std::vector<twinfold::detail::field_span> spans(71, {0, size});
  for (std::size_t row = 1; row < spans.size(); row += 2) spans[row] = {size, size};
  std::vector<fixed_point> numbers(spans.size());
  twinfold::detail::read_numbers(
      {text.data(), spans.data(), 1, numbers.data(), 1, spans.size(), style});
  return describe(numbers.front()) == describe(numbers.back()) ? describe(numbers.front())
                                                               : "readers differ";
}

TEST(Numbers, EveryReaderAgreesWithTheGrammar) {
  using rc::gen::element;
  const auto digits = rc::gen::scale(0.08, test::text_of({"0", "1", "9", "57", "000", "99999999"}));
  const auto cells =
      rc::gen::apply([](const auto&... parts) { return (parts + ...); },
                     element<std::string>("", "", "", "-", "-", "+", " ", "--"), digits,
                     element<std::string>("", ".", ".", ".", "..", ",", "/", ":", "\xb1"), digits,
                     element<std::string>("", "", "", "", "", " ", "e5", "E-21", "e+400", "e401",
                                          "e", "e-", "e0007", "x"));
  test::for_each_instruction_set([&] {
    EXPECT_TRUE(rc::check([&] {
      for (const std::string& cell : *rc::gen::container<std::vector<std::string>>(10, cells)) {
        const std::string expected = expected_for(cell);
        RC_ASSERT(describe(fixed_point_of(twinfold::number(cell))) == expected);
        if (cell.find(',') != std::string::npos || cell.ends_with('-')) continue;  // Styled ones.
        for (const char* after : {",", "5", ".5", "e5", "-5"})
          RC_ASSERT(read_among(cell, after, {}) == expected);
      }
    }));
  });
}

TEST(Numbers, AreReadInTheirColumnsStyle) {
  const std::string no = describe({.scale = fixed_point::invalid});
  // By rule: point, comma, assumed point, doubtful point.
  const std::pair<std::string, std::array<std::string, 4>> cases[] = {
      {"12", {"12", "12", "12", "12"}},
      {"12.5", {"12.5", no, "12.5", "12.5"}},
      {"12,5", {no, "12.5", no, no}},
      {"1,234", {"1234", "1.234", no, no}},
      {"1.200", {"1.2", "1200", "1.2", no}},
      {"0.125", {"0.125", no, "0.125", "0.125"}},
      {"1234,567", {no, "1234.567", no, no}},
      {"1,234.50", {"1234.5", no, "1234.5", "1234.5"}},
      {"-1.234,50", {no, "-1234.5", no, no}},
      {"1,000,000", {"1000000", no, "1000000", "1000000"}},
      {"12,34,567", {"1234567", no, "1234567", "1234567"}},
      {"1 234 567,5e1", {no, "12345675", no, no}},
      {"1’234", {"1234", "1234", "1234", "1234"}},
      {"($1'200)", {"-1200", "-1200", "-1200", "-1200"}},
      {"$ (7)", {"-7", "-7", "-7", "-7"}},
      {"\t7- $", {"-7", "-7", "-7", "-7"}},
      {"−$7", {"-7", "-7", "-7", "-7"}},
  };
  const auto style_of = [](std::size_t rule) {
    return number_style{static_cast<decimal_rule>(rule), 1, "$"};
  };
  test::for_each_instruction_set([&] {
    for (std::size_t rule = 0; rule < 4; ++rule) {
      for (const auto& [cell, expected] : cases)
        EXPECT_EQ(read_among(cell, "5", style_of(rule)), expected[rule])
            << cell << ", rule " << rule;
      for (const char* cell : {"1 23", "1,2,3", "1 234'567", "12 34 56", "(-1)", "-1-", "(1", "$1$",
                               "€1", "$", "1 ,5", "1$2"})
        EXPECT_EQ(read_among(cell, "5", style_of(rule)), no) << cell << ", rule " << rule;
    }
  });
}

TEST(Numbers, KnowsTheMissingMarks) {
  for (const char* cell : {"", " ", "NA", "n/a", "NaN", "NULL", "\\N", "\\n"})
    EXPECT_TRUE(twinfold::number(cell).is_missing()) << cell;
  for (const char* cell : {"-", "None", "N", "inf", "0"})
    EXPECT_FALSE(twinfold::number(cell).is_missing()) << cell;
}

TEST(Numbers, BecomeFixedPointOnlyWhereExact) {
  const auto fixed = [](const char* cell, int places) -> std::optional<std::int64_t> {
    std::int64_t units = 0;
    return twinfold::number(cell).to_fixed(places, units) ? std::optional(units) : std::nullopt;
  };
  EXPECT_EQ(fixed("12.5", 2), 1250);
  EXPECT_EQ(fixed("-1e3", -2), -10);
  EXPECT_EQ(fixed("3e-30", 31), 30);
  EXPECT_EQ(fixed("0e300", 0), 0);
  EXPECT_EQ(fixed("-9223372036854775808", 0), INT64_MIN);
  for (const char* cell : {"9223372036854775808", "1e300", "0.5", "1e-300", "x", "NA"})
    EXPECT_EQ(fixed(cell, 0), std::nullopt) << cell;
}

}  // namespace
