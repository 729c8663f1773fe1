// Weighted means over the rows of all ranks, which no order of the rows can change.
#pragma once
#include <cstdint>

#include "trees/train/backend.hpp"

namespace twinfold::trees {

/// The scale for sums of `rows` terms on all ranks. Throws input_error where one is not finite.
fixed_scale agree_on_scale(largest_terms own, std::int64_t rows, communicator& ranks);

/// Throws input_error where the weights add up to zero. `role` is "training" or "validation".
double mean_of(quantity wanted, scores& own, std::int64_t rows, const char* role,
               communicator& ranks);

}  // namespace twinfold::trees
