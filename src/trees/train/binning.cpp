#include "trees/train/binning.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>

#include "cluster/collectives.hpp"
#include "core/text.hpp"
#include "trees/data/find_bins.hpp"
#include "trees/data/sparse_cells.hpp"

namespace twinfold::trees {
namespace {

/// This rank's weights as integers, so that no sum depends on its order; or none where all rows of
/// all ranks weigh the same. Each is at least 1, so that every value has a bin to fall in.
std::vector<std::uint32_t> whole_weights(array_reader& reader, const examples& rows,
                                         std::int64_t all_rows, communicator& ranks) {
  constexpr int total_bits = 44;  // The total is multiplied by a quantile's number.
  if (!detail::is_true_of_any(ranks, !rows.weights.empty())) return {};
  std::vector<float> copy;
  std::span<const float> weights = reader.on_host(rows.weights, copy);
  if (weights.empty()) weights = copy = std::vector<float>(rows.targets.size(), 1);
  std::uint32_t least = missing_key;
  std::uint32_t most = 0;
  for (const float weight : weights) {
    least = std::min(least, key_of(weight));
    most = std::max(most, key_of(weight));
  }
  most = static_cast<std::uint32_t>(detail::greatest_of(ranks, most));
  if (detail::least_of(ranks, least) >= most) return {};

  const auto row_bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(all_rows)));
  const double scale =
      std::ldexp(0.5, std::min(31, total_bits - row_bits) - std::ilogb(value_of(most)));
  std::vector<std::uint32_t> whole(weights.size());
  std::ranges::transform(weights, whole.begin(), [&](float weight) {
    return std::max(1U, static_cast<std::uint32_t>(weight * scale));
  });
  // Small whole weights then give the same bins as copies of the rows would.
  const std::size_t spare_bits = detail::least_of(
      ranks, std::countr_zero(std::reduce(whole.begin(), whole.end(), 0U, std::bit_or())));
  for (std::uint32_t& weight : whole) weight >>= spare_bits;
  return whole;
}

}  // namespace

bin_layout bin_features(const training_run& run, array_reader& reader, const examples& rows,
                        std::int64_t all_rows, std::vector<std::string>& warnings) {
  const std::span<const feature> features = run.model.features;
  std::vector<std::uint32_t> weights = whole_weights(reader, rows, all_rows, run.ranks);
  const auto total = static_cast<std::int64_t>(detail::total_of(
      run.ranks, weights.empty()
                     ? rows.targets.size()
                     : std::accumulate(weights.begin(), weights.end(), std::size_t{0})));
  std::optional<sparse_columns> sparse;
  if (rows.sparse_features)
    sparse.emplace(workers(run.host), *rows.sparse_features, weights);
  else
    reader.weigh_rows(std::move(weights));
  const std::size_t step = detail::least_of(
      run.ranks, std::min(features_binned_at_once(run.options.bins),
                          sparse ? features.size() : reader.columns_per_sort(rows.features)));
  std::vector<feature_bins> bins;
  for (std::size_t first = 0; first < features.size(); first += step) {
    const index_range some{first, std::min(features.size(), first + step)};
    const auto sorted = sparse ? sparse->sort(some) : reader.sort(rows.features, some);
    std::ranges::move(find_bins(*sorted, features.subspan(first, some.size()), total,
                                run.options.bins, run.ranks),
                      std::back_inserter(bins));
  }
  for (std::size_t i = 0; i < bins.size(); ++i)
    if (bins[i].categories_left_out != 0)
      warnings.push_back(
          fmt::format("feature {} has over {} categories, so the rarest {} count as missing",
                      features[i].name.empty() ? std::to_string(i)
                                               : detail::quote_for_message(features[i].name),
                      most_bins, bins[i].categories_left_out));
  return lay_out(bins, run.options.monotone_constraints);
}

}  // namespace twinfold::trees
