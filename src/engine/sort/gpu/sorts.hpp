// The engine's two sorts, compiled once.
#pragma once
#include <cstdint>

#include "core/gpu/runtime.hpp"
#include "twinfold/mapreduce/detail/engine.hpp"

namespace twinfold::gpu {

/// Sorts stably by the low `bits` of `pairs.slots`. It may swap `pairs` with `spare`.
void sort_by_slot(sorted_pairs& pairs, sorted_pairs& spare, std::size_t count, int bits,
                  device_array<char>& scratch, cudaStream_t on);

/// Sorts indexes of the keys of `source`, by the job's order and then by tag. `placed_job` is that
/// job for the GPU.
void sort_by_key(const key_source& source, device_array<std::uint32_t>& indexes, std::size_t count,
                 const detail::erased_job& job, const void* placed_job, cudaStream_t on);

/// The same for keys that have only their bytes.
void sort_by_bytes(const detail::raw_column& keys, device_array<std::uint32_t>& indexes,
                   std::size_t count, cudaStream_t on);

}  // namespace twinfold::gpu
