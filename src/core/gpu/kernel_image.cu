#include "core/gpu/kernel_image.hpp"

namespace twinfold::gpu {
namespace {

__global__ void probe() {}

}  // namespace

cudaError_t find_kernel_image() {
  cudaFuncAttributes attributes;
  return cudaFuncGetAttributes(&attributes, probe);
}

}  // namespace twinfold::gpu
