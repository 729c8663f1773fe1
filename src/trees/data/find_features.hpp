#pragma once
#include <span>
#include <vector>

#include "twinfold/io/input.hpp"
#include "twinfold/trees/model.hpp"

namespace twinfold::trees {

/// By name. A model without names takes XGBoost's f0, f1 and so on, or else all the columns but
/// `others` in order.
std::vector<std::size_t> find_features(const table_input& table, std::span<const feature> features,
                                       std::span<const std::size_t> others);

}  // namespace twinfold::trees
