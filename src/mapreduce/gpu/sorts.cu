#include <cub/device/device_radix_sort.cuh>

#include "mapreduce/gpu/sorts.hpp"
#include "twinfold/mapreduce/detail/sort_keys.cuh"

namespace twinfold::gpu {

void sort_by_slot(sorted_pairs& pairs, sorted_pairs& spare, std::size_t count, int bits,
                  device_array<char>& scratch, cudaStream_t on) {
  if (bits == 0) return;
  cub::DoubleBuffer slots(pairs.slots, spare.slots);
  cub::DoubleBuffer offsets(pairs.offsets, spare.offsets);
  with_scratch(scratch, "sort pairs", [&](void* space, std::size_t& space_size) {
    return cub::DeviceRadixSort::SortPairs(space, space_size, slots, offsets,
                                           static_cast<int>(count), 0, bits, on);
  });
  pairs = {slots.Current(), offsets.Current()};
  spare = {slots.Alternate(), offsets.Alternate()};
}

void sort_by_key(sorted_key* keys, std::size_t count, const detail::erased_job& job,
                 const void* placed_job, cudaStream_t on) {
  if (count <= 1) return;
  device_array<char> scratch;
  with_scratch(scratch, "sort keys", [&](void* space, std::size_t& space_size) {
    const sort_arguments arguments{keys, static_cast<std::uint32_t>(count), space, &space_size};
    return job.kernels->sort != nullptr
               ? static_cast<cudaError_t>(job.kernels->sort(placed_job, arguments, on))
               : sort_keys(arguments, in_plain_order{job.order.plain}, on);
  });
}

}  // namespace twinfold::gpu
