#include <gmock/gmock.h>

#include <cmath>

#include "segments/support.hpp"

namespace {

using test::as;
using test::same_bytes;
using testing::ElementsAre;
using twinfold::index_t;

class Runs : public test::on_each_device {
 protected:
  /// The values are not sorted and come back again, and neighbours differ in `step` alone.
  template <class T, class Index>
  void check_runs(T step) {
    for_each_shape([&](std::vector<index_t> lengths) {
      std::erase(lengths, 0);
      std::vector<T> values, run_values;
      std::vector<Index> counts;
      for (const index_t length : lengths) {
        run_values.push_back(step * static_cast<T>(run_values.size() % 3) - step);
        values.resize(values.size() + length, run_values.back());
        counts.resize(values.size(), static_cast<Index>(length));
      }
      const auto given = upload(values);
      const auto found_counts = poisoned<Index>(values.size());
      twinfold::run_counts(on, given, found_counts);
      EXPECT_TRUE(same_bytes(found_counts.read(), counts));

      ASSERT_EQ(twinfold::count_runs(on, given), lengths.size());
      const auto found_values = poisoned<T>(lengths.size());
      const auto offsets = poisoned<Index>(lengths.size() + 1);
      EXPECT_EQ(twinfold::run_length_encode(on, given, found_values, offsets), lengths.size());
      EXPECT_TRUE(same_bytes(found_values.read(), run_values));
      EXPECT_TRUE(same_bytes(offsets.read(), as<Index>(test::offsets_of(lengths))));
    });
  }
};

TEST_P(Runs, OfNarrowIntegers) { check_runs<std::int32_t, std::int32_t>(1); }
TEST_P(Runs, OfWideIntegers) { check_runs<std::int64_t, std::uint32_t>(std::int64_t{1} << 40); }
TEST_P(Runs, OfFloats) { check_runs<float, std::int64_t>(0.5f); }
TEST_P(Runs, OfDoubles) { check_runs<double, std::int64_t>(1e-300); }

TEST_P(Runs, CompareFloatsAsEqualsDoes) {
  const auto counts = poisoned<int>(5);
  twinfold::run_counts(on, upload<float>({0.0f, -0.0f, NAN, NAN, 1}), counts);
  EXPECT_THAT(counts.read(), ElementsAre(2, 2, 1, 1, 1));
}

TEST_P(Runs, KeepIntegersThatADoubleWouldMerge) {
  constexpr std::int64_t large = std::int64_t{1} << 62;
  EXPECT_EQ(twinfold::count_runs(on, upload<std::int64_t>({large, large + 1, large + 1})), 2);
}

TEST_P(Runs, LeaveSpareRoomAloneAndReportTheirNumber) {
  const auto run_values = upload<int>({-1, -1, -1, -1});
  const auto offsets = upload<int>({-1, -1, -1, -1, -1});
  const auto run_count = poisoned<int>(1);
  twinfold::run_length_encode(on, upload<int>({7, 7, 9}), run_values, offsets, run_count);
  EXPECT_THAT(run_values.read(), ElementsAre(7, 9, -1, -1));
  EXPECT_THAT(offsets.read(), ElementsAre(0, 2, 3, -1, -1));
  EXPECT_THAT(run_count.read(), ElementsAre(2));
}

TEST_ON_EACH_DEVICE(Runs);

}  // namespace
