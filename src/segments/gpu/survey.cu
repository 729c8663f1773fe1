#include "core/gpu/runtime.hpp"
#include "segments/gpu_calls.hpp"
#include "twinfold/segments/detail/block.cuh"

namespace twinfold::detail::segmented {
namespace {

constexpr unsigned entries_per_thread = 32;

/// Starts as zeros.
struct findings {
  unsigned long long first_fault_inverted;
  unsigned long long total;
  unsigned overflows;
};

__device__ index_t entry_of_thread(unsigned turn) {
  return (index_t{blockIdx.x} * entries_per_thread + turn) * block_size + threadIdx.x;
}

__global__ void __launch_bounds__(block_size) survey_sizes(index_view sizes, findings* found) {
  word fault = 0;
  uint128 total = 0;
#pragma unroll 8
  for (unsigned turn = 0; turn < entries_per_thread; ++turn) {
    const index_t at = entry_of_thread(turn);
    const index_t size = at < sizes.size() ? load_signed(sizes, at) : 0;
    if (size < 0) fault = greater<word>(fault, ~at);
    total += static_cast<word>(size);
  }
  if (fault != 0) atomicMax(&found->first_fault_inverted, fault);
  total = scan_lanes(counting<uint128>{}, total);
  if (lane() != warp_size - 1) return;
  if ((total + atomicAdd(&found->total, static_cast<word>(total))) >> 63 != 0)
    atomicOr(&found->overflows, 1);
}

__global__ void __launch_bounds__(block_size) survey_offsets(index_view offsets, findings* found) {
  word fault = 0;
#pragma unroll 8
  for (unsigned turn = 0; turn < entries_per_thread; ++turn) {
    const index_t at = lesser<index_t>(entry_of_thread(turn), offsets.size() - 1);
    const index_t offset = load_signed(offsets, at);
    if (at == 0 ? offset != 0 : offset < load_signed(offsets, at - 1))
      fault = greater<word>(fault, ~at);
  }
  if (fault != 0) atomicMax(&found->first_fault_inverted, fault);
  if (gpu::thread_index() == 0) found->total = load(offsets, offsets.size() - 1);
}

__global__ void __launch_bounds__(block_size)
    survey_ids(index_view ids, findings* found, word limit) {
  word fault = 0;
#pragma unroll 8
  for (unsigned turn = 0; turn < entries_per_thread; ++turn) {
    const index_t at = lesser<index_t>(entry_of_thread(turn), ids.size() - 1);
    if (static_cast<word>(load_signed(ids, at)) >= limit) fault = greater<word>(fault, ~at);
  }
  if (fault != 0) atomicMax(&found->first_fault_inverted, fault);
}

survey run(auto kernel, index_view entries, cudaStream_t stream, auto... more) {
  const gpu::stream_memory memory(sizeof(findings), stream);
  gpu::check(cudaMemsetAsync(memory.as<void>(), 0, sizeof(findings), stream), "clear memory");
  gpu::check(gpu::launch(kernel, divide_up(entries.size(), entries_per_thread), stream, entries,
                         memory.as<findings>(), more...),
             "check sizes, offsets or ids");
  const findings found = gpu::download(memory.as<findings>(), stream);
  return {static_cast<index_t>(~found.first_fault_inverted),
          found.overflows != 0 ? survey::none : static_cast<index_t>(found.total)};
}

}  // namespace

survey survey_sizes_on_gpu(gpu_stream stream, index_view sizes) {
  return run(survey_sizes, sizes, stream);
}

survey survey_offsets_on_gpu(gpu_stream stream, index_view offsets) {
  return run(survey_offsets, offsets, stream);
}

index_t find_stray_id_on_gpu(gpu_stream stream, index_view ids, std::size_t limit) {
  return run(survey_ids, ids, stream, limit).first_fault;
}

index_t read_on_gpu(gpu_stream stream, index_view from, index_t at) {
  if (from.is_wide()) return gpu::download(static_cast<const index_t*>(from.data()) + at, stream);
  const auto narrow = gpu::download(static_cast<const std::uint32_t*>(from.data()) + at, stream);
  return from.is_signed() ? index_t{static_cast<std::int32_t>(narrow)} : narrow;
}

bool gpu_can_reach(const void* address) {
  cudaPointerAttributes attributes{};
  gpu::check(cudaPointerGetAttributes(&attributes, address), "look up an address");
  return attributes.type != cudaMemoryTypeUnregistered && attributes.devicePointer == address;
}

}  // namespace twinfold::detail::segmented
