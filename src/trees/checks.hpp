// What training refuses. With ranks, all throw alike.
#pragma once
#include <vector>

#include "trees/train/scored_set.hpp"

namespace twinfold::trees {

/// Pointers to the training rows, and then to each validation set.
auto all_sets(auto& data) {
  std::vector sets = {&data.training};
  for (auto& each : data.other_validation) sets.push_back(&each);
  if (data.validation) sets.push_back(&*data.validation);
  return sets;
}

/// Throws usage_error, also where the ranks' options differ.
void check_options(const train_options& options, bool has_validation);

/// Warnings for the parameters of other objectives.
std::vector<std::string> remark_on_idle_options(objective goal, const train_options& options);

void check_options_suit(const model::body& model, const train_options& options);

/// Throws usage_error for sizes that do not fit each other, or that differ between ranks.
void check_shapes(const training_arrays& data, communicator& ranks);

/// Throws usage_error for options or arrays that do not suit the model, and input_error for the
/// first cell that is wrong.
void check_fit(const training_run& run, array_reader& reader, const training_arrays& data);

}  // namespace twinfold::trees
