#include "twinfold/core/exact_sum.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <limits>

#include "support/generators.hpp"

namespace {

using limits = std::numeric_limits<double>;

double sum_of(std::initializer_list<double> terms) {
  twinfold::exact_sum sum;
  for (const double term : terms) sum += term;
  return sum.to_double();
}

TEST(ExactSum, LosesNothingOnTheWay) {
  EXPECT_EQ(sum_of({}), 0);
  EXPECT_EQ(sum_of({1e300, 0.25, -1e300}), 0.25);
  EXPECT_EQ(sum_of({limits::max(), limits::max(), -limits::max()}), limits::max());
  EXPECT_EQ(sum_of({limits::denorm_min(), 1, limits::denorm_min(), -1}), 2 * limits::denorm_min());
  EXPECT_EQ(sum_of({0x1p53, 1}), 0x1p53);
  EXPECT_EQ(sum_of({-0x1p53, -1, -1e-300}), -0x1p53 - 2);
}

TEST(ExactSum, KeepsInfinitiesApart) {
  EXPECT_EQ(sum_of({limits::max(), limits::max()}), limits::infinity());
  EXPECT_EQ(sum_of({-limits::infinity(), 5}), -limits::infinity());
  EXPECT_TRUE(std::isnan(sum_of({limits::infinity(), -limits::infinity()})));
  EXPECT_TRUE(std::isnan(sum_of({limits::quiet_NaN(), 1})));
}

TEST(ExactSum, OfTwoTermsIsTheMachinesSum) {
  EXPECT_TRUE(rc::check([](std::int64_t first, std::int64_t second) {
    const int exponent = test::any_from(-1130, 880);
    const double a = std::ldexp(static_cast<double>(first), exponent);
    const double b = std::ldexp(static_cast<double>(second), exponent + test::any_from(-70, 70));
    RC_ASSERT(sum_of({a, b}) == a + b);
  }));
}

}  // namespace
