#include <gmock/gmock.h>

#include <limits>

#include "segments/support.hpp"

namespace {

using testing::Each;
using testing::HasSubstr;
using testing::StartsWith;
using twinfold::index_t;
using twinfold::reduction;

constexpr index_t largest_index = std::numeric_limits<index_t>::max();

#define EXPECT_REFUSED(call, message) \
  EXPECT_THAT(test::message_of<twinfold::usage_error>([&] { call; }), StartsWith(message))

using SegmentErrors = test::on_each_device;

TEST_P(SegmentErrors, NameTheFirstWrongSizeBeforeAnyWrite) {
  const auto out = upload<int>({9, 9, 9});
  const auto checked = on.checked();
  EXPECT_REFUSED(segment_ids(checked, upload<int>({5, -2, -1}), out),
                 "segment_ids: sizes[1] is -2\n  A size is");
  EXPECT_REFUSED(repeat(checked, upload<int>({1, 2}), upload<index_t>({4, -1}), out),
                 "repeat: counts[1] is -1");
  EXPECT_REFUSED(segment_ids(checked, upload<int>({1, 1}), out),
                 "segment_ids: `ids` has 3 items but `sizes` adds up to 2");
  EXPECT_REFUSED(segment_ids(on, upload<int>({}), out),
                 "segment_ids: `ids` has 3 items but `sizes` adds up to 0");
  EXPECT_REFUSED(segment_ids(checked, upload<index_t>({largest_index, largest_index, 5}), out),
                 "segment_ids: `sizes` adds up to more than 2^63 - 1");
  EXPECT_REFUSED(offsets_from_sizes(checked, upload<int>({2'000'000'000, 2'000'000'000}), out),
                 "offsets_from_sizes: `offsets` has 32-bit integers, which cannot hold 4000000000");
  EXPECT_REFUSED(total_size(on, upload<std::uint64_t>({~std::uint64_t{0}})),
                 "total_size: sizes[0] is 18446744073709551615");
  EXPECT_THAT(out.read(), Each(9));

  std::vector<index_t> many(600'000, index_t{1} << 45);
  EXPECT_REFUSED(total_size(on, upload(many)), "total_size: `sizes` adds up to more");
  many[590'000] = many[299'999] = -7;
  EXPECT_REFUSED(total_size(on, upload(many)), "total_size: sizes[299999] is -7");
  EXPECT_EQ(total_size(on, upload<unsigned>({4'000'000'000, 4'000'000'000})), 8'000'000'000);
}

TEST_P(SegmentErrors, NameTheFirstWrongOffsetBeforeAnyWrite) {
  const auto values = upload<int>({1, 2, 3});
  const auto out = upload<int>({9, 9, 9});
  const auto checked = on.checked();
  EXPECT_REFUSED(segmented_reduce(checked, values, upload<int>({0, 2, 1, 3}), out),
                 "segmented_reduce: offsets[2] is 1, after 2\n  Offsets start at 0");
  EXPECT_REFUSED(segmented_scan(checked, values, upload<int>({1, 3}), out),
                 "segmented_scan: offsets[0] is 1");
  EXPECT_REFUSED(
      segmented_exclusive_scan(checked, values, upload<index_t>({0, -largest_index, 3}), out),
      "segmented_exclusive_scan: offsets[1] is -9223372036854775807, after 0");
  EXPECT_REFUSED(segment_ids_from_offsets(checked, upload<int>({0, 4}), out),
                 "segment_ids_from_offsets: `offsets` ends at 4 but the length of `ids` is 3");
  EXPECT_REFUSED(segmented_scan(on, values, upload<int>({0}), out),
                 "segmented_scan: `offsets` ends at 0");
  EXPECT_REFUSED(segmented_reduce(on, values, upload<int>({}), out),
                 "segmented_reduce: `offsets` is empty");
  EXPECT_REFUSED(for_each_item(on, upload<int>({0, -1}), [](auto...) {}),
                 "for_each_item: offsets[1] is -1");

  std::vector<int> many(600'000, 3);
  many[0] = 0;
  many[590'000] = many[262'144] = 2;
  EXPECT_REFUSED(segmented_scan(checked, values, upload(many), out),
                 "segmented_scan: offsets[262144] is 2, after 3");
  EXPECT_THAT(out.read(), Each(9));
}

TEST_P(SegmentErrors, RefuseArraysThatDoNotFitWithNoCheckAskedFor) {
  const auto three = upload<int>({0, 1, 3});
  const auto out = upload<int>({9, 9, 9, 9});
  EXPECT_REFUSED(segmented_reduce(on, three, three, out),
                 "segmented_reduce: `results` has 4 items but needs 2");
  EXPECT_REFUSED(segmented_reduce(on, three, three, out.rows(2)),
                 "segmented_reduce: `results` has 2 columns but needs 1");
  EXPECT_REFUSED(segmented_scan(on, three, three, out),
                 "segmented_scan: `results` has 4 items but needs 3");
  EXPECT_REFUSED(run_counts(on, three, out), "run_counts: `counts` has 4 items but needs 3");
  EXPECT_REFUSED(repeat(on, three, upload<int>({4}), out),
                 "repeat: `counts` has 1 item but needs 3");
  EXPECT_REFUSED(offsets_from_sizes(on, upload<int>({4}), out),
                 "offsets_from_sizes: `offsets` has 4 items but needs 2");
  EXPECT_REFUSED(run_length_encode(on, three, poisoned<int>(4), out),
                 "run_length_encode: `offsets` has 4 items but needs 5");
  EXPECT_REFUSED(run_counts(on, out, out), "run_counts: `counts` overlaps `values`");
  EXPECT_REFUSED(segmented_scan(on, out.span().first(3), three, out.span().last(3)),
                 "segmented_scan: `results` overlaps `values`");
  EXPECT_REFUSED(
      segment_ids(on, three, twinfold::mutable_index_view(static_cast<int*>(nullptr), 4)),
      "segment_ids: `ids` is a null pointer to 4 items");
  EXPECT_REFUSED(segmented_scan(on, out, three, out, reduction::mean),
                 "segmented_scan: a mean cannot be scanned");
  EXPECT_REFUSED(segmented_reduce(on, three, three, out.span().first(2), reduction::mean),
                 "segmented_reduce: `results` is of the wrong type");
  EXPECT_THAT(out.read(), Each(9));
}

TEST_P(SegmentErrors, RefuseIndexTypesThatAreTooNarrow) {
  // Only the lengths are looked at, so no such memory is needed.
  const auto few = poisoned<int>(4);
  const std::span<int> claimed(few.data(), std::size_t{3} << 30);
  EXPECT_REFUSED(run_counts(on, claimed, claimed),
                 "run_counts: `counts` has 32-bit integers, which cannot hold 3221225472");
  EXPECT_REFUSED(segment_ids(on, claimed, few), "segment_ids: `ids` has 32-bit integers");
  EXPECT_REFUSED(for_each_item(on, few, claimed.size(), [](auto...) {}),
                 "for_each_item: `offsets` has 32-bit integers");
}

TEST_P(SegmentErrors, RefuseRunsThatDoNotFit) {
  const auto values = upload<int>({1, 2, 2, 3});
  const auto run_values = upload<int>({9, 9});
  const auto offsets = upload<int>({9, 9, 9});
  const char* message = "run_length_encode: `run_values` has room for 2 runs but there are 3";
  EXPECT_REFUSED(run_length_encode(on.checked(), values, run_values, offsets), message);
  EXPECT_REFUSED(run_length_encode(on.checked(), values, run_values, offsets, poisoned<int>(1)),
                 message);
  EXPECT_THAT(run_values.read(), Each(9));
  EXPECT_THAT(offsets.read(), Each(9));
  EXPECT_REFUSED(run_length_encode(on, values, run_values, offsets), message);
  run_values.read();  // Reading checks the margins.
  offsets.read();
}

TEST_ON_EACH_DEVICE(SegmentErrors);

TEST(SegmentErrorsOfTheMachine, SayWhyThereIsNoGpu) {
  if (test::why_no_gpu().empty()) GTEST_SKIP() << "there is a GPU";
  EXPECT_THAT(test::message_of<twinfold::device_error>([] { twinfold::on_gpu(); }),
              HasSubstr(test::why_no_gpu()));
}

}  // namespace
