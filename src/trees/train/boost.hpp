#pragma once
#include <functional>

#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

/// Trains on arrays in the memory of `on`, once options and shapes are checked. `host` is a CPU
/// executor, for metrics, queries and sparse tables. It calls `release_features`, if there is one,
/// once it has read the training rows' features for the last time.
train_result boost(const executor& on, const executor& host, const training_arrays& data,
                   const train_options& options,
                   const std::function<void()>& release_features = {});

}  // namespace twinfold::trees
