// The examples of docs/segments.md.
#include <gmock/gmock.h>

#include "segments/support.hpp"
#include "segments/user_calls.hpp"

namespace {

using testing::ElementsAre;
using SegmentsManual = test::on_each_device;

TEST(SegmentsManualStart, TakesVectors) {
  const twinfold::executor on = twinfold::on_cpu();  // Or on_gpu(stream), with device memory.
  const std::vector<int> sizes = {2, 0, 3};
  std::vector<int> ids(twinfold::total_size(on, sizes));
  twinfold::segment_ids(on, sizes, ids);
  EXPECT_THAT(ids, ElementsAre(0, 0, 2, 2, 2));
}

TEST_P(SegmentsManual, SegmentIds) {
  const auto offsets = poisoned<int>(4);
  const auto ids = poisoned<std::int64_t>(5);
  twinfold::offsets_from_sizes(on, upload<int>({2, 0, 3}), offsets);
  EXPECT_THAT(offsets.read(), ElementsAre(0, 2, 2, 5));
  twinfold::segment_ids_from_offsets(on, offsets, ids);
  EXPECT_THAT(ids.read(), ElementsAre(0, 0, 2, 2, 2));
}

TEST_P(SegmentsManual, Repeat) {
  const auto repeated = poisoned<char>(5);
  twinfold::repeat(on, upload<char>({'a', 'b', 'c'}), upload<int>({2, 0, 3}), repeated);
  EXPECT_THAT(repeated.read(), ElementsAre('a', 'a', 'c', 'c', 'c'));
}

TEST_P(SegmentsManual, ForEachItem) {
  const auto offsets = upload<int>({0, 2, 2, 5});
  const auto positions = poisoned<int>(5);
  test::example_of_for_each_item(on, offsets, positions.data());
  EXPECT_THAT(positions.read(), ElementsAre(0, 1, 0, 1, 2));
}

TEST_P(SegmentsManual, Runs) {
  const auto counts = poisoned<int>(9);
  const auto run_values = poisoned<int>(3);
  const auto offsets = poisoned<int>(4);
  const auto values = upload<int>({1, 1, 1, 2, 2, 2, 2, 3, 3});
  twinfold::run_counts(on, values, counts);
  EXPECT_THAT(counts.read(), ElementsAre(3, 3, 3, 4, 4, 4, 4, 2, 2));

  EXPECT_EQ(twinfold::run_length_encode(on, values, run_values, offsets), 3);
  EXPECT_THAT(run_values.read(), ElementsAre(1, 2, 3));
  EXPECT_THAT(offsets.read(), ElementsAre(0, 3, 7, 9));
}

TEST_P(SegmentsManual, ReduceAndScan) {
  const auto totals = poisoned<float>(3);
  const auto running = poisoned<float>(5);
  const auto values = upload<float>({1, 2, 6, 4, 5});
  const auto offsets = upload<int>({0, 2, 2, 5});
  twinfold::segmented_reduce(on, values, offsets, totals);
  EXPECT_THAT(totals.read(), ElementsAre(3, 0, 15));
  twinfold::segmented_reduce(on, values, offsets, totals, twinfold::reduction::mean, -1.0f);
  EXPECT_THAT(totals.read(), ElementsAre(1.5, -1, 5));

  twinfold::segmented_scan(on, values, offsets, running, twinfold::reduction::min);
  EXPECT_THAT(running.read(), ElementsAre(1, 1, 6, 4, 4));
  twinfold::segmented_exclusive_scan(on, values, offsets, running);
  EXPECT_THAT(running.read(), ElementsAre(0, 1, 0, 6, 10));
}

TEST_P(SegmentsManual, Rows) {
  const auto nodes = poisoned<float>(4);
  const auto edges = upload<float>({1, 10, 2, 20, 3, 30});
  twinfold::segmented_reduce(on, twinfold::matrix_view{edges.data(), 3, 2}, upload<int>({0, 2, 3}),
                             twinfold::matrix_view{nodes.data(), 2, 2});
  EXPECT_THAT(nodes.read(), ElementsAre(3, 30, 3, 30));
}

TEST_P(SegmentsManual, Graphs) {
  const auto totals = poisoned<float>(3);
  const auto order = poisoned<int>(3);
  const auto offsets = poisoned<int>(4);
  const auto values = upload<float>({1, 2, 4});
  const auto ids = upload<int>({2, 0, 2});
  twinfold::scatter_reduce(on, values, ids, totals);
  EXPECT_THAT(totals.read(), ElementsAre(2, 0, 5));

  twinfold::sort_by_segment(on, ids, order, offsets);
  EXPECT_THAT(order.read(), ElementsAre(1, 0, 2));
  EXPECT_THAT(offsets.read(), ElementsAre(0, 1, 1, 3));

  const auto weights = upload<float>({10, 1, -1});
  const auto items = twinfold::weighted(twinfold::gathered(values, order), weights);
  twinfold::segmented_reduce(on, items, offsets, totals);
  EXPECT_THAT(totals.read(), ElementsAre(20, 0, -3));

  const auto shares = poisoned<float>(3);
  twinfold::segmented_softmax(on, upload<float>({7, 900, 900}), offsets, shares);
  EXPECT_THAT(shares.read(), ElementsAre(1, 0.5, 0.5));
}

TEST_P(SegmentsManual, OwnOperation) {
  const auto filled = poisoned<int>(6);
  test::example_of_an_operation(on, upload<int>({7, 0, 8, 0, 0, 9}).span(), upload<int>({0, 4, 6}),
                                filled.span());
  EXPECT_THAT(filled.read(), ElementsAre(7, 7, 8, 8, 0, 9));
}

TEST_ON_EACH_DEVICE(SegmentsManual);

}  // namespace
