#include "core/decimal.hpp"

#include <gtest/gtest.h>

#include "support/generators.hpp"

namespace {

using twinfold::detail::decimal;

decimal make(std::int64_t units, int exponent = 0) {
  return {units < 0, std::to_string(std::abs(units)), exponent};
}

TEST(Decimal, PrintsPlainDigits) {
  EXPECT_EQ(decimal(true, "000", -2).to_string(), "0");
  EXPECT_EQ(make(-12500, -4).to_string(), "-1.25");
  EXPECT_EQ(make(5, -3).to_string(), "0.005");
  EXPECT_EQ(make(12, 3).to_string(), "12000");
  EXPECT_EQ(decimal::shortest(1e21).to_string(), "1000000000000000000000");
  EXPECT_EQ(decimal::shortest(-0.1).to_string(), "-0.1");
}

TEST(Decimal, RoundsTiesAwayFromZero) {
  EXPECT_EQ(make(25, -1).rounded(0).to_string(), "3");
  EXPECT_EQ(make(-25, -1).rounded(0).to_string(), "-3");
  EXPECT_EQ(make(9995, -3).rounded(2).to_string(), "10");
  EXPECT_EQ(make(-4, -3).rounded(2).to_string(), "0");
  EXPECT_EQ(make(5, -9).rounded(2).to_string(), "0");
  EXPECT_EQ(make(5, -3).rounded(2).to_string(), "0.01");
}

TEST(Decimal, RoundsAQuotientOnce) {
  // 2^53 + 1 lies halfway between two doubles. A digit far behind it must break the tie.
  decimal halfway = make(3 * 9007199254740993);
  EXPECT_EQ(halfway.divided_by(3).to_string(), "9007199254740992");
  halfway += make(1, -300);
  EXPECT_EQ(halfway.divided_by(3).to_string(), "9007199254740994");
  EXPECT_EQ(make(1, 400).divided_by(3), make(33333333333333333, 383));
  EXPECT_EQ(make(-1, -400).divided_by(3).to_string(), "0");
}

TEST(Decimal, AgreesWithMachineArithmetic) {
  EXPECT_TRUE(rc::check([](std::int32_t first, std::int32_t second) {
    const std::int64_t a = first;
    const std::int64_t b = second;
    decimal sum = make(a, -3);
    sum += make(b, 2);
    RC_ASSERT(sum.to_string() == make(a + b * 100'000, -3).to_string());
    RC_ASSERT((make(a, -3) < make(b, -2)) == (a < 10 * b));
    const std::int64_t count = std::abs(b) + 1;
    RC_ASSERT(make(a).times(count).to_string() == std::to_string(a * count));
    RC_ASSERT(std::stod(make(a).divided_by(count).to_string()) ==
              static_cast<double>(a) / static_cast<double>(count));
  }));
}

}  // namespace
