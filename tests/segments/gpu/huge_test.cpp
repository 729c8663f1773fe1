// More than 2^32 items. The calls feed each other on the device, and the host reads the places
// where a narrow index would go wrong.
#include <gmock/gmock.h>

#include "core/gpu/runtime.hpp"
#include "segments/memory.hpp"
#include "segments/support.hpp"
#include "segments/user_calls.hpp"

namespace {

using testing::ElementsAre;
using twinfold::index_t;

constexpr index_t edge = index_t{1} << 32;
constexpr std::size_t items = edge + 10'012;

using PastFourBillion = test::on_each_device;

template <class T>
std::vector<T> samples(std::span<T> all) {
  std::vector<T> found;
  for (const index_t at :
       {index_t{4}, index_t{5}, edge / 2, edge, edge + 5004, edge + 5005, edge + 10'011})
    test::copy_with_gpu(&found.emplace_back(), all.data() + at, sizeof(T));
  return found;
}

TEST_P(PastFourBillion, EveryCallWorks) {
  std::size_t free = 0, total = 0;
  twinfold::gpu::check(cudaMemGetInfo(&free, &total), "describe itself");
  if (free < 13 * items) GTEST_SKIP() << "this needs 56 GB on the GPU";
  const auto narrow_memory = test::allocate_on_gpu(4 * items);
  const auto wide_memory = test::allocate_on_gpu(8 * items);
  const std::span narrow(reinterpret_cast<unsigned*>(narrow_memory.get()), items);
  const std::span wide(reinterpret_cast<index_t*>(wide_memory.get()), items);
  const index_t giant = edge + 5000;
  const auto sizes = upload<index_t>({5, giant, 0, 5007});
  const auto offsets = upload<index_t>({0, 5, edge + 5005, edge + 5005, items});

  twinfold::segment_ids_from_offsets(on.checked(), offsets, wide);
  EXPECT_THAT(samples(wide), ElementsAre(0, 1, 1, 1, 1, 3, 3));
  const auto sums = poisoned<index_t>(4);
  twinfold::segmented_reduce(on, wide, offsets, sums);
  EXPECT_THAT(sums.read(), ElementsAre(0, giant, 0, 3 * 5007));
  twinfold::segmented_scan(on, wide, offsets, wide);
  EXPECT_THAT(samples(wide), ElementsAre(0, 1, edge / 2 - 4, edge - 4, giant, 3, 3 * 5007));

  test::add_ranks_to_segments(on, offsets, narrow);
  EXPECT_THAT(samples(narrow), ElementsAre(4, 1, edge / 2 - 4, edge - 4, 5000, 3, 5009));
  EXPECT_EQ(twinfold::count_runs(on, narrow), items);

  twinfold::segment_ids(on.checked(), sizes, narrow);
  EXPECT_THAT(samples(narrow), ElementsAre(0, 1, 1, 1, 1, 3, 3));
  twinfold::run_counts(on, narrow, wide);
  EXPECT_THAT(samples(wide), ElementsAre(5, giant, giant, giant, giant, 5007, 5007));

  twinfold::repeat(on, upload<unsigned>({7, 4'000'000'000, 8, 9}), sizes, narrow);
  const auto run_values = poisoned<unsigned>(3);
  const auto run_offsets = poisoned<index_t>(4);
  EXPECT_EQ(twinfold::run_length_encode(on, narrow, run_values, run_offsets), 3);
  EXPECT_THAT(run_values.read(), ElementsAre(7, 4'000'000'000, 9));
  EXPECT_THAT(run_offsets.read(), ElementsAre(0, 5, edge + 5005, items));
  const auto means = poisoned<double>(4);
  twinfold::segmented_reduce(on, narrow, offsets, means, twinfold::reduction::mean, 0);
  EXPECT_THAT(means.read(), ElementsAre(7, testing::DoubleEq(4e9), 0, 9));

  const twinfold::matrix_view pairs{reinterpret_cast<unsigned*>(wide.data()), items, 2};
  twinfold::repeat(on, upload<unsigned>({1, 2, 3, 4, 5, 6, 7, 8}).rows(2), sizes, pairs);
  const auto pair_sums = poisoned<unsigned>(8);
  twinfold::segmented_reduce(on, pairs, offsets, pair_sums.rows(2));
  EXPECT_THAT(pair_sums.read(), ElementsAre(5, 10, 15'000, 20'000, 0, 0, 7 * 5007, 8 * 5007));
}

// Not named "gpu", so that the filter for a run under compute-sanitizer leaves it out.
INSTANTIATE_TEST_SUITE_P(On, PastFourBillion, testing::Values(twinfold::device::gpu),
                         [](const auto&) { return "large_gpu"; });

}  // namespace
