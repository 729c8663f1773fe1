// Tables in device memory.
#pragma once
#include <vector>

#include "core/gpu/runtime.hpp"
#include "engine/table.hpp"

namespace twinfold::gpu {

using device_arrays = std::vector<device_array<char>>;

/// Padded, and with any contents.
template <class T>
T* allocate_on_device(device_arrays& owner, std::size_t count, cudaStream_t on) {
  return reinterpret_cast<T*>(
      owner.emplace_back(on).reserve_exactly(count * sizeof(T) + detail::text_padding));
}

struct device_column {
  detail::raw_column items;
  std::size_t bytes = 0;
  device_arrays memory = {};
};

struct device_pairs {
  std::size_t count;
  device_column keys;
  device_column values;
};

/// Makes `arrays` part of a result, which outlives their stream. It waits for that stream.
inline void share_with(detail::table& result, device_arrays arrays) {
  for (device_array<char>& each : arrays) result.memory.push_back(std::move(each).share());
}

/// Takes over the memory of both columns, as `share_with` does.
inline detail::table table_of(std::size_t records, device_pairs pairs) {
  detail::table made{{records, pairs.keys.items, pairs.values.items},
                     {pairs.count, pairs.keys.bytes, pairs.values.bytes}};
  share_with(made, std::move(pairs.keys.memory));
  share_with(made, std::move(pairs.values.memory));
  return made;
}

/// Puts the blocks of `pairs` end to end.
device_pairs join_blocks(detail::pair_list pairs, cudaStream_t on);

/// The keys of `pairs` in order, each with its values in the order of the blocks. There must be
/// fewer than 2^31. With `with_turns`, each value's tag is the turn of its block.
detail::table group_pairs(detail::pair_list pairs, const detail::erased_job& job,
                          const void* placed_job, bool with_turns, cudaStream_t on);

}  // namespace twinfold::gpu
