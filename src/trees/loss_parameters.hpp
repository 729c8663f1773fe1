// Each is the one that the options give, or else the initial model's, or else the default.
#pragma once
#include <vector>

#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

std::vector<double> quantiles_of(const train_options& options);
double huber_slope_of(const train_options& options);
double tweedie_power_of(const train_options& options);

}  // namespace twinfold::trees
