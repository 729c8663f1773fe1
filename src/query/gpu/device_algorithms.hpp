// What `group` needs of CUB, compiled once.
#pragma once
#include <cstdint>

#include "core/gpu/runtime.hpp"

namespace twinfold::gpu {

using detail::uint128;
using detail::word;

/// In place. Each item becomes the sum of those before it.
void exclusive_sum(word* items, std::size_t count, cudaStream_t on);

/// Writes the indexes of the items that are not 0, and waits to return how many they are.
std::size_t list_nonzero(const word* items, std::size_t count, std::uint32_t* indexes,
                         cudaStream_t on);

struct bit_range {
  int begin;
  int end;
};

// Stable radix sorts by some bits of the keys.
void sort_pairs(const word* keys, word* sorted_keys, const std::uint32_t* values,
                std::uint32_t* sorted_values, std::size_t count, bit_range bits, cudaStream_t on);
void sort_pairs(const std::uint32_t* keys, std::uint32_t* sorted_keys, const word* values,
                word* sorted_values, std::size_t count, bit_range bits, cudaStream_t on);

/// It may swap `keys` with `spare`, and takes no memory where `scratch` has had `reserve_for_sort`.
void sort_keys(device_array<uint128>& keys, device_array<uint128>& spare, std::size_t count,
               int bits, device_array<char>& scratch, cudaStream_t on);
void reserve_for_sort(device_array<char>& scratch, std::size_t count);

/// Makes room for `count` items, and keeps the first `kept`. Throws out_of_memory, and is then as
/// it was.
template <class T>
T* grow(device_array<T>& array, std::size_t kept, std::size_t count, cudaStream_t on) {
  if (count <= array.capacity()) return array.data();
  device_array<T> grown(on);
  grown.reserve_exactly(kept == 0 ? count : count + count / 2);
  if (kept != 0)
    check(
        cudaMemcpyAsync(grown.data(), array.data(), kept * sizeof(T), cudaMemcpyDeviceToDevice, on),
        "move its groups");
  array = std::move(grown);
  return array.data();
}

inline void fill_bytes(void* start, int byte, std::size_t size, cudaStream_t on) {
  if (size != 0) check(cudaMemsetAsync(start, byte, size, on), "clear memory");
}

}  // namespace twinfold::gpu
