// What training refuses. With ranks, all throw alike.
#pragma once
#include <span>
#include <string>

#include "trees/train/backend.hpp"

namespace twinfold::trees {

/// Throws usage_error, also where the ranks' options differ.
void check_options(const train_options& options, bool has_validation);

/// Throws usage_error for sizes that do not fit each other, or that differ between ranks.
void check_shapes(const training_arrays& data, communicator& ranks);

/// Throws input_error for the first cell that is wrong. `role` is "training" or "validation".
void check_cells(array_reader& reader, const examples& rows, const char* role,
                 std::span<const feature> features, objective goal, std::size_t classes,
                 communicator& ranks);

}  // namespace twinfold::trees
