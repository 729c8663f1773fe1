#pragma once
#include <memory>

#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

/// Examples in a GPU's memory, for as long as `owner` lives.
struct gpu_copy {
  examples rows;
  std::shared_ptr<void> owner;
};

/// Makes a GPU the calling thread's own. The ranks of a node take its GPUs in turn; a process that
/// is alone stays with its current one. Throws device_error where none can be used.
void choose_gpu(const communicator& ranks);

/// Of the current GPU.
std::size_t free_gpu_memory();

gpu_copy copy_to_gpu(const examples& rows);

}  // namespace twinfold::trees
