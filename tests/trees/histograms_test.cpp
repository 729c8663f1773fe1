// The parts below a tree: bins, histograms, their synchronisers, and samples.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "cluster/collectives.hpp"
#include "cluster/thread_ranks.hpp"
#include "trees/data/find_bins.hpp"
#include "trees/gpu_copy.hpp"
#include "trees/support.hpp"
#include "trees/train/synchroniser.hpp"

namespace {

using namespace twinfold;
using namespace twinfold::trees;
using test::table;

class TreeParts : public test::on_each_trainer {
 protected:
  static gpu_copy place(const table& data) {
    return GetParam() == device::gpu ? copy_to_gpu(data.rows()) : gpu_copy{data.rows(), nullptr};
  }

  static std::vector<feature_bins> bins_of(const table& own, std::size_t all_rows, unsigned limit,
                                           communicator& ranks) {
    const executor on = make_executor();
    const gpu_copy placed = place(own);
    const auto reader = on.is_gpu() ? make_gpu_reader(on) : make_cpu_reader(on);
    return find_bins(*reader->sort(placed.rows.features, {0, own.width}), own.features,
                     static_cast<std::int64_t>(all_rows), limit, ranks);
  }

  static std::vector<float> edges_of(const std::vector<float>& values, unsigned limit,
                                     const feature& kind = {}) {
    const feature_bins bins = bins_of({1, values, values, {}, {kind}}, values.size(), limit,
                                      detail::or_alone(nullptr))[0];
    return {bins.edges.begin() + (kind.is_categorical ? 0 : 1), bins.edges.end()};
  }
};
TEST_ON_EACH_TRAINER(TreeParts);

TEST_P(TreeParts, CutBinsAtQuantilesOrBetweenFewValues) {
  std::vector<float> values(4096);
  std::iota(values.begin(), values.end(), 1.0F);
  EXPECT_EQ(edges_of(values, 4), (std::vector<float>{1024, 2048, 3072}));
  EXPECT_EQ(edges_of(values, 256).size(), 255);
  EXPECT_EQ(edges_of(values, 257).size(), 256);
  EXPECT_EQ(edges_of(values, 4096).size(), 4095);
  values[0] = NAN;
  EXPECT_EQ(edges_of(values, 256).size(), 254);
  EXPECT_EQ(edges_of({4, -0.0F, 1, NAN, 0, 4}, 3), (std::vector<float>{0.5, 2.5}));
  EXPECT_EQ(edges_of({NAN, NAN}, 8), std::vector<float>());
}

TEST_P(TreeParts, GiveEachFrequentValueABinAndShareTheRest) {
  constexpr float others = 3000;
  // The last is frequent only among the values that the others leave.
  const std::pair<float, std::size_t> frequent[] = {
      {-1, 40'000}, {1500.5F, 90'000}, {1500.75F, 9000}, {4000, 20'000}, {700.5F, 400}};
  std::vector<float> values(static_cast<std::size_t>(others));
  std::iota(values.begin(), values.end(), 0.0F);
  for (const auto& [value, count] : frequent) values.insert(values.end(), count, value);
  const std::vector<float> edges = edges_of(values, 64);
  std::vector<std::set<float>> bins(edges.size() + 1);
  for (const float value : values)
    bins[std::ranges::upper_bound(edges, value) - edges.begin()].insert(value);
  EXPECT_LE(bins.size(), 64);
  for (const auto& [value, count] : frequent)
    EXPECT_EQ(std::ranges::count(bins, std::set{value}), 1) << value;
  for (const std::set<float>& each : bins) EXPECT_LT(each.size(), 1.5 * others / 64);
}

TEST_P(TreeParts, KeepTheCommonestCategories) {
  feature kind{"", true, {"a", "b", "c", "d", "e"}};
  EXPECT_EQ(edges_of({4, 4, 4, 1, 3, 3, 0, 1, NAN}, 2, kind), (std::vector<float>{0, 1, 3, 4}));

  std::vector<float> codes(most_bins + 1);
  std::iota(codes.begin(), codes.end(), 0.0F);
  kind.categories.resize(codes.size());
  std::vector<float> values(codes.begin() + 1, codes.end());
  EXPECT_TRUE(edges_of(values, 2, kind) == values);
  values.insert(values.end(), {0, codes.back()});
  codes.erase(codes.end() - 2);
  EXPECT_TRUE(edges_of(values, 2, kind) == codes);
}

// The rows are dealt by the split's own feature, so the first rank has none on the right and the
// last none on the left.
TEST_P(TreeParts, DeriveWhatBuildingWouldGive) {
  constexpr std::size_t width = 37;
  constexpr unsigned first_right_bin = 90;
  const table all = test::mixed_table(6000, width, objective::squared);
  const bin_layout layout = lay_out(bins_of(all, all.size(), 256, detail::or_alone(nullptr)), {});
  ASSERT_LT(layout.first_wide_categorical, width);
  const auto bin_of = [&](std::size_t row, const binned_column& column) {
    return column.bin_of(all.cells[row * width + column.feature], &layout.edges[column.first_cell]);
  };
  const fixed_scale scale{0x1p40, 0x1p41};
  std::vector expected(2, std::vector<sums>(layout.cells()));
  for (std::size_t row = 0; row < all.size(); ++row)
    for (const binned_column& column : layout.columns) {
      sums& cell = expected[bin_of(row, layout.columns[0]) >= first_right_bin ? 1 : 0]
                           [column.first_cell + bin_of(row, column)];
      cell.g += static_cast<std::int64_t>(-all.targets[row] * all.weights[row] * 0x1p40);
      cell.h += static_cast<std::int64_t>(all.weights[row] * 0x1p41);
    }

  const auto check_rank = [&](communicator& ranks) {
    std::vector<std::size_t> mine;
    for (std::size_t row = 0; row < all.size(); ++row)
      if (bin_of(row, layout.columns[0]) * ranks.size() / byte_bins == ranks.rank())
        mine.push_back(row);
    const table own = all.select(mine);
    const gpu_copy placed = place(own);
    const executor on = make_executor();
    const auto rows = (on.is_gpu() ? make_gpu_backend : make_cpu_backend)(
        on, {placed.rows, layout, objective::squared, 1, 3, on_cpu()});
    const auto sync = ranks.size() == 1 ? make_local_synchroniser()
                                        : make_distributed_synchroniser(ranks, layout);
    const auto run = [&](sibling_pair pair) {
      rows->histograms().build({&pair, 1}, true);
      sync->complete(rows->histograms(), 1);
      rows->histograms().search({});
    };
    rows->compute_gradients({}, {});
    rows->start_tree({0, scale, {}, std::vector<std::uint8_t>(width, 1)});
    run({0, 0});
    const binned_tree tree = {
        {{.left = 1, .first_right = first_right_bin, .right_count = byte_bins},
         {.depth = 1},
         {.depth = 1}}};
    rows->partition(tree, std::vector{0});
    run({1, 1, 0});
    run({2, 2});

    const auto start_of = [&](std::size_t rank) {
      std::size_t cell = 0;
      for (const binned_column& column : layout.columns)
        if (cell < layout.cells() * rank / ranks.size()) cell += column.cells();
      return cell;
    };
    const auto owned = [&](const std::vector<sums>& cells) {
      return std::vector(cells.data() + start_of(ranks.rank()),
                         cells.data() + start_of(ranks.rank() + 1));
    };
    EXPECT_TRUE(owned(rows->histograms().read(1)) == owned(expected[0])) << "left, built";
    EXPECT_TRUE(owned(rows->histograms().read(2)) == owned(expected[1])) << "right, built";
    EXPECT_TRUE(owned(rows->histograms().read(0)) == owned(expected[1])) << "right, derived";
  };
  test::on_ranks(1, check_rank);
  test::on_ranks(3, check_rank);
}

TEST(TreeSamples, TakeTheirPartOfIdenticalRowsOnAnyRanks) {
  std::vector<std::uint64_t> alone(9000, 42);
  number_copies(alone, detail::or_alone(nullptr));
  std::vector<std::uint64_t> shared(alone.size(), 42);
  test::on_ranks(3, [&](communicator& ranks) {
    number_copies(std::span(shared).subspan(3000 * ranks.rank(), 3000), ranks);
  });
  EXPECT_EQ(std::set(alone.begin(), alone.end()), std::set(shared.begin(), shared.end()));

  row_sample first = sample_rows(0.3, 7, 1);
  row_sample second = sample_rows(0.3, 7, 2);
  first.keys = second.keys = alone.data();
  int in_first = 0;
  int in_both = 0;
  for (std::size_t row = 0; row < alone.size(); ++row) {
    in_first += first.has(row) ? 1 : 0;
    in_both += first.has(row) && second.has(row) ? 1 : 0;
  }
  EXPECT_NEAR(in_first, 2700, 150);
  EXPECT_NEAR(in_both, 810, 100);
  std::vector<std::uint8_t> is_used(100, 1);
  for (const auto& [part, left] : {std::pair{0.3, 30}, {0.5, 15}, {0.001, 1}}) {
    const std::vector<std::uint8_t> before = is_used;
    sample_features(is_used, part, 7);
    EXPECT_EQ(std::ranges::count(is_used, 1), left);
    EXPECT_TRUE(std::ranges::equal(is_used, before, std::less_equal()));
  }
}

TEST(PortableMath, IsCloseToTheLibrary) {
  for (int step = -5000; step <= 5000; ++step) {
    const double x = step * 0.1391;
    ASSERT_NEAR(portable_exp(x) / std::exp(x), 1, 2e-15) << x;
    ASSERT_NEAR(portable_log(std::exp(x)), std::log(std::exp(x)), 1e-15 * std::abs(x)) << x;
  }
}

TEST(Collectives, ThrowTheFirstFailureOnEveryRank) {
  test::on_ranks(4, [](communicator& ranks) {
    const std::size_t line = 90 - 10 * ranks.rank();
    const auto failure = std::make_exception_ptr(input_error({"a.csv", line, 2}, "bad", "Fix it."));
    EXPECT_EQ(test::message_of([&] {
                detail::throw_first_failure(ranks, ranks.rank() % 2 == 0 ? failure : nullptr,
                                            static_cast<std::int64_t>(line));
              }),
              "a.csv:70:2: bad\n  Fix it.");
    EXPECT_EQ(
        detail::gather_lists(ranks, std::vector(ranks.rank(), std::string(ranks.rank(), 'x'))),
        (std::vector<std::string>{"x", "xx", "xx", "xxx", "xxx", "xxx"}));
  });
}

}  // namespace
