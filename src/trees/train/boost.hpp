#pragma once
#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

/// Trains on arrays in the memory of `on`, once options and shapes are checked. `host` is a CPU
/// executor, for metrics, ranking and sparse tables.
train_result boost(const executor& on, const executor& host, const training_arrays& data,
                   const train_options& options);

}  // namespace twinfold::trees
