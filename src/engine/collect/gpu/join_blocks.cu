#include <cub/device/device_memcpy.cuh>

#include "engine/gpu/columns.hpp"
#include "twinfold/segments/expand.hpp"

namespace twinfold::gpu {

using namespace detail;

namespace {

class copy_list {
 public:
  /// Returns the end of the copy.
  template <class T>
  T* add(const T* from, std::size_t count, T* to) {
    sources_.push_back(from);
    targets_.push_back(to);
    sizes_.push_back(count * sizeof(T));
    return to + count;
  }

  void run(cudaStream_t on) const {
    if (sizes_.empty()) return;
    device_array<const void*> sources(on);
    device_array<void*> targets(on);
    device_array<std::size_t> sizes(on);
    device_array<char> scratch(on);
    sources.assign(sources_, on);
    targets.assign(targets_, on);
    sizes.assign(sizes_, on);
    with_scratch(scratch, "join its output", [&](void* space, std::size_t& space_size) {
      return cub::DeviceMemcpy::Batched(space, space_size, sources.data(), targets.data(),
                                        sizes.data(), static_cast<std::uint32_t>(sizes_.size()),
                                        on);
    });
  }

 private:
  std::vector<const void*> sources_;
  std::vector<void*> targets_;
  std::vector<std::size_t> sizes_;
};

/// A column that is being joined. Where its items vary, it has sizes until `finish`.
struct joined_column {
  device_column made;
  device_array<std::uint32_t> sizes;

  joined_column(const pair_list& pairs, sized_column pair_block::*column, std::size_t width,
                std::size_t count, std::size_t bytes, copy_list& copies, cudaStream_t on)
      : made{{width}, bytes}, sizes(on) {
    char* next = made.items.data = allocate_on_device<char>(made.memory, bytes, on);
    std::uint32_t* next_size = made.items.varies() ? sizes.reserve_exactly(count) : nullptr;
    for (const pair_block& block : pairs.blocks) {
      const sized_column& part = block.*column;
      if (part.bytes != 0) next = copies.add(part.data, part.bytes, next);
      if (made.items.varies()) next_size = copies.add(part.sizes, block.count, next_size);
    }
  }

  device_column finish(std::size_t count, cudaStream_t on) {
    if (made.items.varies()) {
      made.items.offsets = allocate_on_device<index_t>(made.memory, count + 1, on);
      offsets_from_sizes(on_gpu(on), {sizes.data(), count}, {made.items.offsets, count + 1});
      sizes.reset();
    }
    return std::move(made);
  }
};

}  // namespace

device_pairs join_blocks(pair_list pairs, cudaStream_t on) {
  const auto [count, key_bytes, value_bytes] = pairs.extent();
  copy_list copies;
  joined_column keys(pairs, &pair_block::keys, pairs.format.key_width, count, key_bytes, copies,
                     on);
  joined_column values(pairs, &pair_block::values, pairs.format.value_width, count, value_bytes,
                       copies, on);
  copies.run(on);
  pairs.memory.clear();
  return {count, keys.finish(count, on), values.finish(count, on)};
}

}  // namespace twinfold::gpu
