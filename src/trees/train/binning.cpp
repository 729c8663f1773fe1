#include "trees/train/binning.hpp"

#include <fmt/core.h>

#include "cluster/collectives.hpp"
#include "core/text.hpp"
#include "trees/data/find_bins.hpp"
#include "trees/data/sparse_cells.hpp"

namespace twinfold::trees {

bin_layout bin_features(const training_run& run, array_reader& reader, const examples& rows,
                        std::int64_t all_rows, std::vector<std::string>& warnings) {
  const std::span<const feature> features = run.model.features;
  std::optional<sparse_columns> sparse;
  if (rows.sparse_features) sparse.emplace(workers(run.host), *rows.sparse_features);
  const std::size_t step = detail::least_of(
      run.ranks, std::min(features_binned_at_once(run.options.bins),
                          sparse ? features.size() : reader.columns_per_sort(rows.features)));
  std::vector<feature_bins> bins;
  for (std::size_t first = 0; first < features.size(); first += step) {
    const index_range some{first, std::min(features.size(), first + step)};
    const auto sorted = sparse ? sparse->sort(some) : reader.sort(rows.features, some);
    std::ranges::move(find_bins(*sorted, features.subspan(first, some.size()), all_rows,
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
