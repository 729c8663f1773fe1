// Unsorted ids, gathers, searches and the softmax. tests/python has more types.
#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "segments/float_math.hpp"
#include "segments/support.hpp"
#include "twinfold/segments/segments.hpp"

namespace {

using test::same_bytes;
using test::size_list;
using twinfold::index_t;
using twinfold::reduction;

/// Sums of these round at nearly every step.
std::vector<float> uneven_floats(std::size_t count) {
  std::vector<float> numbers = test::as<float>(test::noise<std::int32_t>(count));
  for (float& number : numbers) number *= 0x1p-28f;
  return numbers;
}

std::vector<unsigned> ids_below(std::size_t limit, std::size_t count) {
  std::vector<unsigned> ids = test::noise<unsigned>(count + 1);
  ids.pop_back();
  for (unsigned& id : ids) id %= static_cast<unsigned>(limit);
  return ids;
}

/// The manual's rule for single items, word for word.
float sum_in_runs(const std::vector<float>& items) {
  std::vector<float> totals;
  auto at = items.begin();
  for (; items.end() - at >= 256; at += 256) totals.push_back(std::accumulate(at, at + 256, -0.0f));
  const float rest = std::accumulate(at, items.end(), -0.0f);
  return totals.empty() ? rest : sum_in_runs(totals) + rest;
}

using Graph = test::on_each_device;

TEST_P(Graph, ScatterSumsInTheDocumentedOrderAndSortsStably) {
  // The hubs are on both sides of each level of runs. The sizes are on both sides of where a CPU
  // shares out the segments, and of a bit more for a GPU to sort by.
  const size_list hubs = {255, 256, 257, 0, 513, 65'535, 65'536, 65'537 + 256};
  for (const std::size_t size : {8, 4096, 4097, 20'000}) {
    SCOPED_TRACE(size);
    std::vector<unsigned> ids = ids_below(size, size == 8 ? 0 : 3 * size);
    std::erase_if(ids, [&](unsigned id) { return id % (size / 8) == 0; });
    for (unsigned hub = 0; hub < (size == 4096 ? 5 : hubs.size()); ++hub)
      ids.insert(ids.end(), hubs[hub], static_cast<unsigned>(hub * (size / 8)));
    const std::vector<unsigned> swaps = ids_below(ids.size(), ids.size());
    for (std::size_t at = 0; at < ids.size(); ++at) std::swap(ids[at], ids[swaps[at]]);
    const std::vector<float> values = uneven_floats(ids.size());
    std::vector<std::vector<int>> members(size);
    for (int at = 0; at < std::ssize(ids); ++at) members[ids[at]].push_back(at);
    std::vector<float> sums;
    std::vector<int> order, offsets = {0};
    for (const std::vector<int>& places : members) {
      std::vector<float> items;
      items.reserve(places.size());
      for (const int at : places) items.push_back(values[at]);
      sums.push_back(items.empty() ? -1 : sum_in_runs(items));
      order.insert(order.end(), places.begin(), places.end());
      offsets.push_back(static_cast<int>(order.size()));
    }

    skew = size % 2;
    const auto found = poisoned<float>(size);
    twinfold::scatter_reduce(on, upload(values), upload(ids), found, reduction::sum, -1.0f);
    EXPECT_TRUE(same_bytes(found.read(), sums));
    const auto found_order = poisoned<int>(ids.size());
    const auto found_offsets = poisoned<int>(size + 1);
    twinfold::sort_by_segment(on, upload(test::as<index_t>(ids)), found_order, found_offsets);
    EXPECT_TRUE(same_bytes(found_order.read(), order));
    EXPECT_TRUE(same_bytes(found_offsets.read(), offsets));
  }
}

// The user's operation takes the plain path on a CPU, and none of the built-in sum's short cuts.
TEST_P(Graph, GatheredSumsHaveTheBitsOfItemsWrittenOut) {
  constexpr std::size_t table_rows = 1000;
  for (const auto& [width, groups] : {std::pair{1u, 1u}, {3u, 1u}, {4u, 4u}, {8u, 2u}}) {
    const std::vector<float> table = uneven_floats(table_rows * width);
    const auto check = [&](const size_list& sizes) {
      const std::vector<index_t> offsets = test::offsets_of(sizes);
      if (width > 1 && sizes.size() > 5000) return;
      const std::vector<unsigned> indices = ids_below(table_rows, offsets.back());
      const std::vector<float> weights = uneven_floats(indices.size() * groups);
      std::vector<float> items(indices.size() * width), sums(sizes.size() * width);
      for (std::size_t at = 0; at < items.size(); ++at)
        items[at] = table[indices[at / width] * width + at % width] * weights[at * groups / width];
      segmented_reduce(
          twinfold::on_cpu(), twinfold::matrix_view{items.data(), indices.size(), width}, offsets,
          twinfold::matrix_view{sums.data(), sizes.size(), width}, std::plus<>(), 0.0f);
      const auto found = poisoned<float>(sums.size());
      segmented_reduce(on,
                       weighted(twinfold::gathered(upload(table).rows(width), upload(indices)),
                                upload(weights).rows(groups)),
                       upload(offsets), found.rows(width));
      EXPECT_TRUE(same_bytes(found.read(), sums));
    };
    for_each_shape(check, width == 1 ? 320'000 : 9000);
  }
}

TEST_P(Graph, SearchesAndSoftmaxMatchPlainLoops) {
  for (const std::size_t width : {1, 4}) {
    const auto check = [&](const size_list& sizes) {
      const std::vector<index_t> offsets = test::offsets_of(sizes);
      if (width > 1 && sizes.size() > 5000) return;
      std::vector<float> values = uneven_floats(offsets.back() * width);
      for (float& value : values) value = std::round(value);
      const auto items = upload(values);
      const auto bounds = upload(offsets);
      const auto places = poisoned<index_t>(sizes.size() * width);
      const auto flags = poisoned<char>(places.size());
      const auto shares = poisoned<float>(values.size());
      const auto slopes = poisoned<float>(values.size());
      segmented_reduce(on, items.rows(width), bounds, places.rows(width), reduction::argmax);
      segmented_reduce(on, items.rows(width), bounds, flags.rows(width), reduction::all);
      segmented_softmax(on, items.rows(width), bounds, shares.rows(width));
      segmented_softmax_backward(on, shares.rows(width), items.rows(width), bounds,
                                 slopes.rows(width));

      std::vector<index_t> firsts(places.size(), -1);
      std::vector<char> has_no_zero(places.size(), 1);
      const std::vector<float> found_shares = shares.read(), found_slopes = slopes.read();
      std::size_t wrong = 0;
      for (std::size_t result = 0; result < firsts.size(); ++result) {
        const std::size_t begin = offsets[result / width] * width + result % width;
        const std::size_t end = offsets[result / width + 1] * width;
        double most = -9, sum = 0, dot = 0;
        for (std::size_t at = begin; at < end; at += width) {
          if (values[at] > most) firsts[result] = static_cast<index_t>(at / width);
          if (values[at] == 0) has_no_zero[result] = 0;
          most = std::fmax(most, values[at]);
          sum += std::exp(values[at]);
          dot += std::exp(values[at]) * values[at];
        }
        for (std::size_t at = begin; at < end; at += width) {
          const double share = std::exp(values[at]) / sum;
          const bool is_near = std::abs(found_shares[at] / share - 1) < 1e-5 &&
                               std::abs(found_slopes[at] / share - (values[at] - dot / sum)) < 3e-4;
          wrong += is_near ? 0 : 1;
        }
      }
      EXPECT_EQ(wrong, 0);
      EXPECT_TRUE(same_bytes(places.read(), firsts));
      EXPECT_TRUE(same_bytes(flags.read(), has_no_zero));
    };
    for_each_shape(check, width == 1 ? 40'000 : 5000);
  }
}

// The guards around each array notice a stray write, and a sanitizer a stray read.
TEST_P(Graph, StaysInsideTheArraysWhateverTheIdsHold) {
  constexpr std::size_t items = 70'000, size = 100;
  const auto ids = upload(test::noise<index_t>(items));
  const auto offsets = upload(ids_below(2 * items, size + 1));
  for (const std::size_t width : {1, 4}) {
    const auto values = upload(uneven_floats(items * width));
    const auto results = poisoned<float>(size * width);
    const auto places = poisoned<index_t>(size * width);
    const auto shares = poisoned<float>(items * width);
    const auto picked = gathered(values.rows(width), ids);
    const std::function<void()> calls[] = {
        [&] { scatter_reduce(on, values.rows(width), ids, results.rows(width)); },
        [&] { scatter_reduce(on, values.rows(width), ids, results.rows(width), reduction::min); },
        [&] { segmented_reduce(on, picked, offsets, results.rows(width)); },
        [&] { segmented_reduce(on, picked, offsets, places.rows(width), reduction::argmin); },
        [&] { segmented_softmax(on, values.rows(width), offsets, shares.rows(width)); }};
    for (const auto& call : calls) {
      if (is_gpu())
        call();
      else
        EXPECT_THROW(call(), twinfold::usage_error);
    }
    results.read();
    places.read();
    shares.read();
  }
}

TEST_P(Graph, NamesTheFirstStrayIdBeforeAnyWrite) {
  std::vector<int> ids(600'000, 2);
  ids[599'000] = 3;
  ids[299'999] = -1;
  const auto results = upload<int>({9, 9, 9});
  EXPECT_THAT(test::message_of<twinfold::usage_error>(
                  [&] { scatter_reduce(on.checked(), upload(ids), upload(ids), results); }),
              testing::StartsWith("scatter_reduce: index[299999] is -1, but there are 3 segments"));
  EXPECT_THAT(results.read(), testing::Each(9));
}

TEST_ON_EACH_DEVICE(Graph);

template <class Float>
long double worst_error_of_exp(Float least) {
  long double worst = 0;
  for (int step = 0; step <= 100'000; ++step) {
    const Float x = least * static_cast<Float>(step) / 100'000;
    const long double exact = std::exp(static_cast<long double>(x));
    worst =
        std::max(worst, std::abs(twinfold::detail::segmented::exp_of_nonpositive(x) / exact - 1));
  }
  return worst / std::numeric_limits<Float>::epsilon();
}

TEST(FloatMath, ExpAndLogAreWithinTwoUnits) {
  EXPECT_LT(worst_error_of_exp(-87.0f), 1);
  EXPECT_LT(worst_error_of_exp(-708.0), 1);
  EXPECT_EQ(twinfold::detail::segmented::exp_of_nonpositive(-87.01f), 0);
  EXPECT_EQ(twinfold::detail::segmented::exp_of_nonpositive(-708.01), 0);
  for (int step = 0; step < 10'000; ++step) {
    const double x = std::pow(1.004, step);
    EXPECT_NEAR(twinfold::detail::segmented::log_from_one(x), std::log(x), 0x1p-51 * std::log(x));
  }
}

}  // namespace
