#include "engine/scan/sharing.hpp"

#include <gtest/gtest.h>

namespace {

using twinfold::detail::gpu_would_pay;

constexpr std::uint64_t gigabyte = 1'000'000'000;

TEST(Automatic, StartsAGpuOnlyForLongWorkThatIsNotAllReading) {
  EXPECT_TRUE(gpu_would_pay({0.1, 0.2, gigabyte, 50 * gigabyte}, false));
  EXPECT_FALSE(gpu_would_pay({0.1, 0.2, gigabyte, 3 * gigabyte}, false));
  EXPECT_FALSE(gpu_would_pay({0.1, 0.99, gigabyte, 50 * gigabyte}, false));
  EXPECT_FALSE(gpu_would_pay({0.01, 10, gigabyte, 2 * gigabyte}, false));
  EXPECT_FALSE(gpu_would_pay({0.001, 0.2, 1000, 50 * gigabyte}, false));
}

TEST(Automatic, DecidesEarlyOnlyWhereTheCaseIsPlain) {
  EXPECT_TRUE(gpu_would_pay({0.01, 0.1, gigabyte / 200, gigabyte}, false));
  // The same pace, of 0.5 s in all, early and later.
  EXPECT_FALSE(gpu_would_pay({0.01, 0.1, gigabyte / 50, gigabyte}, false));
  EXPECT_TRUE(gpu_would_pay({0.05, 0.1, gigabyte / 10, gigabyte}, false));
}

TEST(Automatic, LeavesAWorkersFirstMomentsOut) {
  twinfold::detail::pace_meter meter;
  meter.add(1000, 0.05, 0.01, 0);
  meter.add(3000, 0.04, 0.01, 0.05);
  const twinfold::detail::cpu_pace pace = meter.pace(2, gigabyte);
  EXPECT_EQ(pace.bytes_done, 3000);
  EXPECT_DOUBLE_EQ(pace.seconds, 0.02);
  EXPECT_DOUBLE_EQ(pace.reading_share, 0.25);
}

TEST(Automatic, UsesAStartedGpuSooner) {
  EXPECT_TRUE(gpu_would_pay({0.1, 0.2, gigabyte, 3 * gigabyte}, true));
}

TEST(Automatic, JudgesAPipeByItsPast) {
  EXPECT_FALSE(gpu_would_pay({0.2, 0.2, gigabyte, std::nullopt}, false));
  EXPECT_TRUE(gpu_would_pay({5, 0.2, gigabyte, std::nullopt}, false));
}

}  // namespace
