#include <cub/device/device_radix_sort.cuh>

#include "engine/sort/gpu/sorts.hpp"
#include "twinfold/core/detail/grid.cuh"
#include "twinfold/mapreduce/detail/sort_keys.cuh"

namespace twinfold::gpu {

using namespace detail;

namespace {

__device__ std::uint32_t hint_of(plain_order order, bytes key) {
  const word head = key_head::of(order, key);
  if (order == plain_order::by_bytes) return static_cast<std::uint32_t>(head >> 32);
  // A float keeps an integer's leading bits, wherever they are.
  if (order == plain_order::unsigned_integer) return __float_as_uint(static_cast<float>(head));
  const auto number = static_cast<std::int64_t>(head ^ word{1} << 63);
  const std::uint32_t bits = __float_as_uint(static_cast<float>(number));
  return number < 0 ? ~bits : bits | 1U << 31;
}

__global__ void add_hints(key_source source, plain_order order, const std::uint32_t* indexes,
                          std::size_t count, sorted_key* keys) {
  if (thread_index() >= count) return;
  const std::uint32_t index = indexes[thread_index()];
  keys[thread_index()] = {hint_of(order, source.key(index)), index};
}

__global__ void drop_hints(const sorted_key* keys, std::size_t count, std::uint32_t* indexes) {
  if (thread_index() < count) indexes[thread_index()] = keys[thread_index()].index;
}

/// `by_job` is null for the plain order alone.
void sort_indexes(const key_source& source, device_array<std::uint32_t>& indexes, std::size_t count,
                  plain_order order, decltype(job_kernels::sort) by_job, const void* placed_job,
                  cudaStream_t on) {
  if (count <= 1) return;
  device_array<sorted_key> keys(on);
  check(launch(add_hints, count, on, source, order, indexes.data(), count,
               keys.reserve_exactly(count)),
        "sort keys");
  indexes.reset();
  device_array<char> scratch(on);
  with_scratch(scratch, "sort keys", [&](void* space, std::size_t& space_size) {
    const sort_arguments arguments{source, keys.data(), static_cast<std::uint32_t>(count), space,
                                   &space_size};
    return by_job != nullptr ? static_cast<cudaError_t>(by_job(placed_job, arguments, on))
                             : sort_keys(arguments, in_plain_order{order, source}, on);
  });
  scratch.reset();
  check(launch(drop_hints, count, on, keys.data(), count, indexes.reserve_exactly(count)),
        "sort keys");
}

}  // namespace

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

void sort_by_key(const key_source& source, device_array<std::uint32_t>& indexes, std::size_t count,
                 const erased_job& job, const void* placed_job, cudaStream_t on) {
  sort_indexes(source, indexes, count, job.order.plain, job.kernels->sort, placed_job, on);
}

void sort_by_bytes(const raw_column& keys, device_array<std::uint32_t>& indexes, std::size_t count,
                   cudaStream_t on) {
  sort_indexes({keys}, indexes, count, plain_order::by_bytes, nullptr, nullptr, on);
}

}  // namespace twinfold::gpu
