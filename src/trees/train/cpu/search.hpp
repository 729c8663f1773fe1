#pragma once
#include "trees/train/split.hpp"

namespace twinfold::trees {

/// Replaces `found` where a cut of this feature beats it. `found` is a new split, or one that
/// other features of the same node have given.
void search_feature(const sums* cells, std::uint32_t feature, const feature_bins& bins,
                    const split_rules& rules, split& found);

}  // namespace twinfold::trees
