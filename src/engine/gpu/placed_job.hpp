#pragma once
#include <vector>

#include "core/gpu/runtime.hpp"

namespace twinfold::gpu {

/// A copy of a job to pass to kernels: its side data is in device memory.
class placed_job {
 public:
  placed_job(const void* job, std::size_t size, cudaStream_t on);

  const void* get() const { return bytes_.data(); }

 private:
  std::vector<char> bytes_;
  std::vector<device_array<char>> arrays_;
};

}  // namespace twinfold::gpu
