#include "segments/memory.hpp"

#include "core/gpu/runtime.hpp"

namespace test {

std::shared_ptr<char> allocate_on_gpu(std::size_t size) {
  void* memory = nullptr;
  twinfold::gpu::check(cudaMalloc(&memory, size), "allocate memory");
  return {static_cast<char*>(memory), cudaFree};
}

void copy_with_gpu(void* to, const void* from, std::size_t size) {
  twinfold::gpu::check(cudaMemcpy(to, from, size, cudaMemcpyDefault), "copy");
}

}  // namespace test
