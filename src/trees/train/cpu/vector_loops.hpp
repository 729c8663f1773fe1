// The loops over rows that gain from the widest vectors. Highway picks the set at run time, and
// every set gives the same bits.
#pragma once
#include <array>
#include <cstdint>
#include <span>

#include "trees/data/bins.hpp"
#include "trees/objective.hpp"
#include "trees/train/sampling.hpp"

namespace twinfold::trees {

/// For each bin, 1 if it goes right.
using sides = std::array<std::uint8_t, most_bins>;

/// Puts first the `offsets` into `column` whose bins go left, keeping the order on both sides, and
/// returns how many they are. `spare` has room for all.
std::size_t partition_rows(std::span<std::uint16_t> offsets, const std::uint8_t* column,
                           const sides& goes_right, std::uint16_t* spare);

/// Calls `write_gradients` for the rows from `begin` to `end`.
largest_terms write_gradients_in(const scored_rows& rows, const row_sample& sample,
                                 std::size_t begin, std::size_t end, gradient* gradients);

}  // namespace twinfold::trees
