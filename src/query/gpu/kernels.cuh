// What the kernels of `group` share.
#pragma once
#include <algorithm>

#include "query/gpu/device_algorithms.hpp"
#include "twinfold/core/detail/grid.cuh"

namespace twinfold::gpu {

/// The group id of a row that the filter has dropped.
inline constexpr std::uint32_t dropped_row = ~std::uint32_t{0};

template <class... Parameters, class... Arguments>
void run(void (*kernel)(Parameters...), std::size_t threads, cudaStream_t on,
         const Arguments&... arguments) {
  check(launch(kernel, threads, on, arguments...), "group rows");
}

/// For a kernel that steps through its items by `grid_size`, and gathers something in each thread.
inline std::size_t threads_to_stride(std::size_t items) {
  return std::min(items, std::size_t{2048} * multiprocessors());
}
__device__ inline std::size_t grid_size() { return std::size_t{gridDim.x} * block_size; }

__device__ inline unsigned long long* for_atomics(word* place) {
  return reinterpret_cast<unsigned long long*>(place);
}

/// Most callers only read, so that they do not queue for one address.
template <class T>
__device__ void raise_to(T* greatest, T value) {
  if (value > __ldcg(greatest)) atomicMax(greatest, value);
}
__device__ inline void raise_to(word* greatest, word value) {
  raise_to<unsigned long long>(for_atomics(greatest), value);
}

template <class T>
__device__ void set_bits(T* flags, T bits) {
  if ((bits & ~__ldcg(flags)) != 0) atomicOr(flags, bits);
}

}  // namespace twinfold::gpu
