// Makes a column of items that lie anywhere. Neighbouring threads write neighbouring bytes, so one
// long item costs no more than many short ones.
#pragma once
#include "engine/gpu/columns.hpp"
#include "twinfold/core/detail/grid.cuh"
#include "twinfold/segments/expand.hpp"
#include "twinfold/segments/for_each_item.hpp"

namespace twinfold::gpu {

template <class Unit, class Items>
__global__ void copy_units(Items items, std::size_t units_in_item, std::size_t units, char* into) {
  const std::size_t index = thread_index();
  if (index >= units) return;
  const std::size_t item = units_in_item == 1 ? index : index / units_in_item;
  reinterpret_cast<Unit*>(into)[index] =
      reinterpret_cast<const Unit*>(items(item).data())[index - item * units_in_item];
}

template <class Items>
__global__ void measure_items(Items items, std::size_t count, std::uint32_t* sizes) {
  if (thread_index() < count)
    sizes[thread_index()] = static_cast<std::uint32_t>(items(thread_index()).size());
}

template <class Items>
struct copy_byte {
  Items items;
  char* into;

  TWINFOLD_HOST_DEVICE void operator()(index_t item, index_t rank, index_t index) const {
    into[index] = items(item)[rank];
  }
};

struct picked_items {
  key_source source;
  const std::uint32_t* picks;

  TWINFOLD_HOST_DEVICE bytes operator()(std::size_t place) const {
    return source.key(picks[place]);
  }
};

/// items(i) gives the bytes of item i. Those of a fixed width must be aligned as in an array.
template <class Items>
device_column gather(const Items& items, std::size_t count, std::size_t width, cudaStream_t on) {
  device_column made{{width}};
  detail::raw_column& column = made.items;
  if (!column.varies()) {
    made.bytes = count * width;
    column.data = allocate_on_device<char>(made.memory, made.bytes, on);
    const std::size_t unit = width % 8 == 0 ? 8 : width % 4 == 0 ? 4 : 1;
    const auto kernel = unit == 8   ? copy_units<std::uint64_t, Items>
                        : unit == 4 ? copy_units<std::uint32_t, Items>
                                    : copy_units<char, Items>;
    check(
        launch(kernel, made.bytes / unit, on, items, width / unit, made.bytes / unit, column.data),
        "gather its output");
    return made;
  }
  device_array<std::uint32_t> sizes(on);
  check(launch(measure_items<Items>, count, on, items, count, sizes.reserve_exactly(count)),
        "gather its output");
  column.offsets = allocate_on_device<index_t>(made.memory, count + 1, on);
  const mutable_index_view offsets(column.offsets, count + 1);
  offsets_from_sizes(on_gpu(on), {sizes.data(), count}, offsets);
  made.bytes = static_cast<std::size_t>(download(column.offsets + count, on));
  sizes.reset();
  column.data = allocate_on_device<char>(made.memory, made.bytes, on);
  for_each_item(on_gpu(on), offsets, made.bytes, copy_byte<Items>{items, column.data});
  return made;
}

}  // namespace twinfold::gpu
