#pragma once
#include <memory>

#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

/// Examples in a GPU's memory, for as long as their owners live.
struct gpu_copy {
  examples rows;
  std::shared_ptr<void> features_owner;
  std::shared_ptr<void> others_owner = {};
};

/// Of the current GPU, within the limit of the calling thread's session.
std::size_t free_gpu_memory();

gpu_copy copy_to_gpu(const examples& rows);

}  // namespace twinfold::trees
