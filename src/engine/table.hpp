// The two forms of pairs that are kept and not combined. Each may lie on either device.
#pragma once
#include <cstdint>
#include <memory>
#include <vector>

#include "core/context_state.hpp"
#include "core/memory.hpp"
#include "twinfold/mapreduce/detail/engine.hpp"

namespace twinfold::detail {

using owned_memory = std::vector<std::shared_ptr<void>>;

/// A `large_array` that lives as long as `owner`.
template <class T>
T* allocate_on_host(owned_memory& owner, std::size_t count) {
  const auto array = std::make_shared<large_array<T>>(count);
  owner.push_back(array);
  return array->data();
}

/// Items end to end. They have sizes and not offsets, so that they can move as they are.
struct sized_column {
  char* data = nullptr;
  std::uint32_t* sizes = nullptr;  ///< Null for a fixed width.
  std::size_t bytes = 0;
};

/// Pairs that one device emitted for neighbouring records.
struct pair_block {
  std::uint64_t order;  ///< Rises through the input. Blocks with one order are listed in turn.
  std::size_t count;
  sized_column keys;
  sized_column values;
  std::uint32_t turn = 0;  ///< Its rank among the blocks of both devices.
};

/// Calls visit(index, item) for the `count` items of a block's column.
TWINFOLD_DETAIL_INLINE void for_each_of(const sized_column& column, std::size_t count,
                                        auto&& visit) {
  const std::size_t width = column.bytes / count;
  const std::uint32_t* sizes = column.sizes;
  const char* next = column.data;
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t size = sizes != nullptr ? sizes[i] : width;
    visit(i, bytes(next, size));
    next += size;
  }
}

/// memcpy, less its call for the usual sizes.
TWINFOLD_DETAIL_INLINE void copy_item(char* into, bytes item) {
  if (item.size() == 8)
    std::memcpy(into, item.data(), 8);
  else if (item.size() == 4)
    std::memcpy(into, item.data(), 4);
  else
    std::memcpy(into, item.data(), item.size());
}

/// Counts `bytes` against `budget` for as long as `owner` lasts.
inline void claim_for(owned_memory& owner, memory_budget& budget, std::size_t bytes) {
  owner.push_back(std::make_shared<memory_claim>(budget, bytes));
}

/// The bytes of some pairs as a table, with their offsets.
std::size_t table_bytes(gpu::pair_extent extent, pair_format format);

struct pair_list {
  pair_format format;
  std::vector<pair_block> blocks = {};  ///< None is empty.
  owned_memory memory = {};

  gpu::pair_extent extent() const;
  /// Takes over the blocks of `other`, which lie on the same device.
  void append(pair_list other);
  void put_in_input_order();
};

struct table {
  table_view view;
  gpu::pair_extent extent = {};  ///< Its `pairs` counts the values.
  owned_memory memory = {};
  bool is_on_disk = false;  ///< Its arrays are mapped files.

  std::size_t bytes() const;
  raw_column allocate_column(std::size_t width, std::size_t count, std::size_t bytes);
};

/// A table of all the pairs of `list`, which is on the host and in input order.
table join_blocks(const pair_list& list, thread_pool& threads);

/// Copies from the GPU, through all threads.
pair_list copy_to_host(const pair_list& on_gpu, context_state& ctx);
table copy_to_host(const table& on_gpu, context_state& ctx);

}  // namespace twinfold::detail
