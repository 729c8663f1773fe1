// Launching a thread for each item, and handing out space to many threads at once.
#pragma once
#include <cooperative_groups.h>
#include <cooperative_groups/scan.h>

#include <cstddef>
#include <cstdint>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::gpu {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned block_size = 256;

__device__ inline std::size_t thread_index() {
  return std::size_t{blockIdx.x} * block_size + threadIdx.x;
}

/// Runs `kernel` on at least `threads` threads.
template <class... Parameters, class... Arguments>
[[nodiscard]] cudaError_t launch(void (*kernel)(Parameters...), std::size_t threads,
                                 cudaStream_t stream, const Arguments&... arguments) {
  if (threads == 0) return cudaSuccess;
  const auto blocks = static_cast<unsigned>(detail::divide_up(threads, block_size));
  kernel<<<blocks, block_size, 0, stream>>>(arguments...);
  return cudaGetLastError();
}

/// Adds to `*counter` and returns what it held, with one atomic for all of a warp's callers.
__device__ inline std::uint64_t take_from(std::uint64_t* counter, std::uint64_t amount) {
  const auto callers = cooperative_groups::coalesced_threads();
  const std::uint64_t through_mine = cooperative_groups::inclusive_scan(callers, amount);
  const unsigned last = callers.size() - 1;
  std::uint64_t first = 0;
  if (callers.thread_rank() == last)
    first = atomicAdd(reinterpret_cast<unsigned long long*>(counter), through_mine);
  return callers.shfl(first, last) + through_mine - amount;
}

}  // namespace twinfold::gpu
