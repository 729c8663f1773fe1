#pragma once
#include <cstdint>
#include <optional>
#include <random>

#include "twinfold/schedule/options.hpp"

namespace test {

/// The least `options.minimize` of all plans with any of `all_cuts`, or `known` where none is
/// lower. Unless the options fuse them, each backward may be split or whole. Nothing where the
/// search takes over `most_steps`.
std::optional<double> best_over_cuts(const twinfold::plan_options& options, double known,
                                     std::int64_t most_steps);

/// The least memory in which any of those plans runs.
std::uint64_t least_memory_over_cuts(const twinfold::plan_options& options);

/// A random model with whole numbers for its figures, and a limit from tight to roomy.
twinfold::plan_options small_model(int layers, int ranks, int microbatches, std::mt19937& random);

}  // namespace test
