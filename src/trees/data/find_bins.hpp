#pragma once
#include <span>
#include <vector>

#include "trees/data/sorted_column.hpp"
#include "twinfold/cluster/communicator.hpp"
#include "twinfold/trees/model.hpp"

namespace twinfold::trees {

/// How many to give `find_bins`, so that their summaries take little memory.
std::size_t features_binned_at_once(unsigned limit);

/// Up to `limit` bins for each of `columns` that holds numbers, and one for each category. They
/// depend only on the values that the `rows` of all ranks hold together. With weights, `rows`
/// is their sum.
std::vector<feature_bins> find_bins(sorted_columns& columns, std::span<const feature> features,
                                    std::int64_t rows, unsigned limit, communicator& ranks);

/// `directions` are the monotone constraints of the first features.
bin_layout lay_out(std::span<const feature_bins> bins, std::span<const int> directions);

}  // namespace twinfold::trees
