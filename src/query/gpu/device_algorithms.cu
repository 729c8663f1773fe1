#include <thrust/iterator/counting_iterator.h>

#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
#include <cub/device/device_select.cuh>

#include "query/gpu/device_algorithms.hpp"

namespace twinfold::gpu {
namespace {

struct item_is_nonzero {
  const word* items;
  __device__ bool operator()(std::uint32_t index) const { return items[index] != 0; }
};

template <class Key, class Value>
void radix_sort_pairs(const Key* keys, Key* sorted_keys, const Value* values, Value* sorted_values,
                      std::size_t count, bit_range bits, cudaStream_t on) {
  device_array<char> scratch(on);
  with_scratch(scratch, "sort groups", [&](void* space, std::size_t& size) {
    return cub::DeviceRadixSort::SortPairs(space, size, keys, sorted_keys, values, sorted_values,
                                           static_cast<int>(count), bits.begin, bits.end, on);
  });
}

}  // namespace

void exclusive_sum(word* items, std::size_t count, cudaStream_t on) {
  device_array<char> scratch(on);
  with_scratch(scratch, "add sizes", [&](void* space, std::size_t& size) {
    return cub::DeviceScan::ExclusiveSum(space, size, items, items,
                                         static_cast<std::uint32_t>(count), on);
  });
}

std::size_t list_nonzero(const word* items, std::size_t count, std::uint32_t* indexes,
                         cudaStream_t on) {
  device_array<char> scratch(on);
  device_array<int> found(on);
  found.reserve_exactly(1);
  with_scratch(scratch, "list groups", [&](void* space, std::size_t& size) {
    return cub::DeviceSelect::If(space, size, thrust::counting_iterator<std::uint32_t>(0), indexes,
                                 found.data(), static_cast<int>(count), item_is_nonzero{items}, on);
  });
  return static_cast<std::size_t>(download(found.data(), on));
}

void sort_pairs(const word* keys, word* sorted_keys, const std::uint32_t* values,
                std::uint32_t* sorted_values, std::size_t count, bit_range bits, cudaStream_t on) {
  radix_sort_pairs(keys, sorted_keys, values, sorted_values, count, bits, on);
}

void sort_pairs(const std::uint32_t* keys, std::uint32_t* sorted_keys, const word* values,
                word* sorted_values, std::size_t count, bit_range bits, cudaStream_t on) {
  radix_sort_pairs(keys, sorted_keys, values, sorted_values, count, bits, on);
}

void sort_keys(device_array<uint128>& keys, device_array<uint128>& spare, std::size_t count,
               int bits, device_array<char>& scratch, cudaStream_t on) {
  if (count == 0) return;
  cub::DoubleBuffer both(keys.data(), spare.data());
  with_scratch(scratch, "sort values", [&](void* space, std::size_t& size) {
    return cub::DeviceRadixSort::SortKeys(space, size, both, static_cast<int>(count), 0, bits, on);
  });
  if (both.Current() != keys.data()) std::swap(keys, spare);
}

void reserve_for_sort(device_array<char>& scratch, std::size_t count) {
  cub::DoubleBuffer<uint128> none;
  std::size_t size = 0;
  check(cub::DeviceRadixSort::SortKeys(nullptr, size, none, static_cast<int>(count)),
        "sort values");
  scratch.reserve_exactly(size);
}

}  // namespace twinfold::gpu
