#pragma once
#include <vector>

#include "trees/train/scored_set.hpp"

namespace twinfold::trees {

/// The parameter of the run's objective for one output.
output_loss loss_of(const training_run& run, std::uint32_t output);

/// For each output, the margin of `base_score`, or else the one that fits best before there is any
/// tree. The rows' margins must be 0. Throws input_error where they are all of one class.
std::vector<float> find_intercepts(const training_run& run, backend& rows, std::int64_t all_rows);

}  // namespace twinfold::trees
