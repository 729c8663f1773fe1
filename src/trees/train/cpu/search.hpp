#pragma once
#include "trees/train/split.hpp"

namespace twinfold::trees {

/// Replaces `found` where a cut of the column at `index` beats it. `found` is a new split, or one
/// that other columns of the same node have given.
void search_column(const sums* cells, std::uint32_t index, const binned_column& column,
                   const split_rules& rules, leaf_range range, found_split& found);

}  // namespace twinfold::trees
