// Tables in device memory.
#pragma once
#include "core/gpu/runtime.hpp"
#include "engine/table.hpp"

namespace twinfold::gpu {

/// Padded, and with any contents.
template <class T>
T* allocate_on_device(detail::owned_memory& owner, std::size_t count) {
  const auto array = std::make_shared<device_array<char>>();
  owner.push_back(array);
  return reinterpret_cast<T*>(array->reserve_exactly(count * sizeof(T) + detail::text_padding));
}

struct device_column {
  detail::raw_column items;
  std::size_t bytes = 0;
  detail::owned_memory memory = {};
};

struct device_pairs {
  std::size_t count;
  device_column keys;
  device_column values;
};

/// Takes over the memory of both columns.
inline detail::table table_of(std::size_t records, device_pairs pairs) {
  detail::table made{{records, pairs.keys.items, pairs.values.items},
                     {pairs.count, pairs.keys.bytes, pairs.values.bytes},
                     std::move(pairs.keys.memory)};
  made.memory.insert(made.memory.end(), pairs.values.memory.begin(), pairs.values.memory.end());
  return made;
}

/// Puts the blocks of `pairs` end to end.
device_pairs join_blocks(detail::pair_list pairs, cudaStream_t on);

/// The keys of `pairs` in order, each with its values in the order of the blocks. There must be
/// fewer than 2^31. With `with_turns`, each value's tag is the turn of its block.
detail::table group_pairs(detail::pair_list pairs, const detail::erased_job& job,
                          const void* placed_job, bool with_turns, cudaStream_t on);

}  // namespace twinfold::gpu
