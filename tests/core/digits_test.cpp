#include "core/digits.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <random>

namespace {

using twinfold::detail::word;

std::string printed(char* (*print)(word, char*), word number) {
  char text[32];
  return {text, print(number, text)};
}

TEST(Digits, MatchFmtAtEveryLength) {
  std::mt19937_64 random(1);
  for (word limit = 1, length = 0; length <= 19; ++length, limit *= 10) {
    for (int round = 0; round < 500; ++round) {
      const word number = round == 0 ? limit - 1 : random() % limit;
      EXPECT_EQ(printed(twinfold::detail::print_integer, number), std::to_string(number));
      if (number == 0) continue;

      const word fraction = number * (10'000'000'000'000'000'000U / limit);
      std::string expected = fmt::format("{:019}", fraction);
      expected.erase(expected.find_last_not_of('0') + 1);
      EXPECT_EQ(printed(twinfold::detail::print_fraction, fraction), expected);
    }
  }
}

}  // namespace
