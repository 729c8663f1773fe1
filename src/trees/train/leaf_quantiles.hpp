// Exact weighted quantiles of each leaf's residuals, by a radix select: a byte of the answer at a
// time, from integer sums that all ranks add up.
#pragma once
#include <vector>

#include "trees/train/backend.hpp"

namespace twinfold::trees {

/// By node; 0 for one that is no leaf or has no weight. Where the quantile falls just between two
/// residuals, it is their mean. The rows' hessians are their weights.
std::vector<double> find_leaf_quantiles(backend& rows, const binned_tree& tree, double quantile,
                                        communicator& ranks);

}  // namespace twinfold::trees
