// The loops over rows that gain from the widest vectors. Highway picks the set at run time, and
// every set gives the same bits.
#pragma once
#include <array>
#include <cstdint>
#include <span>

#include "trees/data/bins.hpp"
#include "trees/train/gradients.hpp"
#include "trees/train/sampling.hpp"

namespace twinfold::trees {

/// For each bin, 1 if it goes right.
using sides = std::array<std::uint8_t, byte_bins>;

/// Puts first the `offsets` into `column` whose bins go left, keeping the order on both sides, and
/// returns how many they are. `spare` has room for all.
std::size_t partition_rows(std::span<std::uint16_t> offsets, const std::uint8_t* column,
                           const sides& goes_right, std::uint16_t* spare);

/// With the first output of softmax, it finds the rows' `log_totals` too.
void write_gradients(const scored_rows& rows, output_loss loss, index_range some,
                     gradient* gradients);

/// Zeroes the gradients of the rows outside `sample`, and measures the rest.
largest_terms sample_gradients(const row_sample& sample, index_range some, gradient* gradients);

}  // namespace twinfold::trees
