// Weighted means over the rows of all ranks, which no order of the rows can change.
#pragma once
#include <cstdint>
#include <span>

#include "trees/train/cpu/workers.hpp"
#include "trees/train/sums.hpp"
#include "twinfold/cluster/communicator.hpp"

namespace twinfold::trees {

/// The scale for sums of `rows` terms on all ranks. Throws input_error where one is not finite.
fixed_scale agree_on_scale(largest_terms own, std::int64_t rows, communicator& ranks);

real_pair total_on_ranks(sums own, fixed_scale scale, communicator& ranks);

/// From each rank's sum of weighted values, and of weights. Throws input_error where the weights
/// add up to zero. `role` is "training" or "validation".
double mean_of(sums own, fixed_scale scale, std::int64_t rows, const char* role,
               communicator& ranks);

/// The same from the terms of those sums. It is NaN where one is not finite.
double mean_of(std::span<const real_pair> terms, const workers& threads, const char* role,
               communicator& ranks);

}  // namespace twinfold::trees
