#include "mapreduce/sharing.hpp"

#include <gtest/gtest.h>

namespace {

using twinfold::detail::gpu_would_pay;

constexpr std::uint64_t gigabyte = 1'000'000'000;

TEST(Automatic, StartsAGpuOnlyForLongWorkThatIsNotAllReading) {
  EXPECT_TRUE(gpu_would_pay({0.1, 0.2, gigabyte, 50 * gigabyte}, false));
  EXPECT_FALSE(gpu_would_pay({0.1, 0.2, gigabyte, 3 * gigabyte}, false));
  EXPECT_FALSE(gpu_would_pay({0.1, 0.99, gigabyte, 50 * gigabyte}, false));
  EXPECT_FALSE(gpu_would_pay({0.001, 0.2, 1000, 50 * gigabyte}, false));
}

TEST(Automatic, DecidesEarlyOnlyWhereTheCaseIsPlain) {
  EXPECT_TRUE(gpu_would_pay({0.005, 0.1, gigabyte / 400, gigabyte}, false));
  // The same pace, of 0.5 s in all, early and later.
  EXPECT_FALSE(gpu_would_pay({0.005, 0.1, gigabyte / 100, gigabyte}, false));
  EXPECT_TRUE(gpu_would_pay({0.05, 0.1, gigabyte / 10, gigabyte}, false));
}

TEST(Automatic, UsesAStartedGpuSooner) {
  EXPECT_TRUE(gpu_would_pay({0.1, 0.2, gigabyte, 3 * gigabyte}, true));
}

TEST(Automatic, JudgesAPipeByItsPast) {
  EXPECT_FALSE(gpu_would_pay({0.2, 0.2, gigabyte, std::nullopt}, false));
  EXPECT_TRUE(gpu_would_pay({5, 0.2, gigabyte, std::nullopt}, false));
}

}  // namespace
