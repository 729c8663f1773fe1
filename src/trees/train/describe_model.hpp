#pragma once
#include "trees/model/model_body.hpp"
#include "trees/train/backend.hpp"

namespace twinfold::trees {

/// The model before this training's first tree: the initial one, or else an objective, features and
/// classes. Throws usage_error where the options and the data do not fit each other.
model::body describe_model(const training_arrays& data, const train_options& options,
                           array_reader& reader);

}  // namespace twinfold::trees
