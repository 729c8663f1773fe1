#pragma once
#include <span>

#include "trees/model/json_field.hpp"
#include "trees/model/tree.hpp"
#include "twinfold/trees/model.hpp"

namespace twinfold::trees {

/// The nodes keep their numbers where those fit `tree_node`. Otherwise they are numbered afresh,
/// level by level, without those that XGBoost has pruned.
/// Throws input_error for anything that a walk could not follow.
std::vector<tree_node> read_tree(const json_field& stored, std::span<const feature> features);

}  // namespace twinfold::trees
