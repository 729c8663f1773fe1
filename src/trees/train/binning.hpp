#pragma once
#include <string>
#include <vector>

#include "trees/train/scored_set.hpp"

namespace twinfold::trees {

/// Finds the bins of every feature, a few at a time. Adds a warning for each that has too many
/// categories.
bin_layout bin_features(const training_run& run, array_reader& reader, const examples& rows,
                        std::int64_t all_rows, std::vector<std::string>& warnings);

}  // namespace twinfold::trees
