#pragma once
#include "command_line.hpp"
#include "twinfold/trees/train.hpp"

namespace twinfold::cli {

/// The flags of `train` that shape the model.
void add_training_options(CLI::App& parser, trees::training_tables& data,
                          trees::train_options& options);

}  // namespace twinfold::cli
