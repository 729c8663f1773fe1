#include "engine/table.hpp"

#include <algorithm>
#include <numeric>

#include "core/gpu_support.hpp"

namespace twinfold::detail {
namespace {

void copy_column(const sized_column& from, std::size_t count, const raw_column& into,
                 std::size_t first, std::size_t first_byte) {
  std::copy_n(from.data, from.bytes, into.data + first_byte);
  if (into.varies())
    std::inclusive_scan(from.sizes, from.sizes + count, into.offsets + first + 1, std::plus{},
                        static_cast<index_t>(first_byte));
}

/// Gives device arrays their places in one host allocation, and then copies them all.
class download_list {
 public:
  /// Points `array` at its copy, once `run` is done.
  template <class T>
  void add(T*& array, std::size_t count) {
    if (array == nullptr) return;
    const std::size_t size = count * sizeof(T);
    for (std::size_t done = 0; done < size; done += gpu::staging_size)
      parts_.push_back({reinterpret_cast<const char*>(array) + done,
                        std::min(gpu::staging_size, size - done), size_ + done});
    pointers_.emplace_back(
        [&array, offset = size_](char* host) { array = reinterpret_cast<T*>(host + offset); });
    size_ += divide_up(size, alignment) * alignment;
  }

  void run(owned_memory& owner, context_state& ctx) const {
    char* host = allocate_on_host<char>(owner, size_);
    claim_for(owner, ctx.budget(), size_);
    for (const auto& point_into : pointers_) point_into(host);
    const auto copy_part = [&](std::size_t i) {
      gpu::copy_to_host(ctx.gpu(), host + parts_[i].offset, parts_[i].device, parts_[i].size);
    };
    if (size_ > gpu::staging_size) return ctx.threads().for_each(parts_.size(), copy_part);
    for (std::size_t i = 0; i < parts_.size(); ++i) copy_part(i);
  }

 private:
  static constexpr std::size_t alignment = 16;

  struct array_part {
    const char* device;
    std::size_t size;
    std::size_t offset;
  };

  std::vector<array_part> parts_;
  std::vector<std::function<void(char*)>> pointers_;
  std::size_t size_ = 0;
};

}  // namespace

std::size_t table_bytes(gpu::pair_extent extent, pair_format format) {
  const std::size_t offsets =
      (format.key_width == any_width ? 1 : 0) + (format.value_width == any_width ? 1 : 0);
  return extent.key_bytes + extent.value_bytes + offsets * extent.pairs * sizeof(index_t);
}

std::size_t table::bytes() const {
  const std::size_t for_key = (view.keys.varies() ? 1 : 0) + (view.groups != nullptr ? 1 : 0);
  return table_bytes(extent, {0, view.values.width}) + for_key * view.size * sizeof(index_t);
}

gpu::pair_extent pair_list::extent() const {
  gpu::pair_extent total{};
  for (const pair_block& block : blocks)
    total += {block.count, block.keys.bytes, block.values.bytes};
  return total;
}

void pair_list::append(pair_list other) {
  blocks.insert(blocks.end(), other.blocks.begin(), other.blocks.end());
  std::ranges::move(other.memory, std::back_inserter(memory));
}

void pair_list::put_in_input_order() { std::ranges::stable_sort(blocks, {}, &pair_block::order); }

raw_column table::allocate_column(std::size_t width, std::size_t count, std::size_t bytes) {
  return {width, allocate_on_host<char>(memory, bytes),
          width == any_width ? allocate_on_host<index_t>(memory, count + 1) : nullptr};
}

table join_blocks(const pair_list& list, thread_pool& threads) {
  table joined;
  std::vector<gpu::pair_extent> starts;
  for (const pair_block& block : list.blocks) {
    starts.push_back(joined.extent);
    joined.extent += {block.count, block.keys.bytes, block.values.bytes};
  }
  const auto [pairs, key_bytes, value_bytes] = joined.extent;
  joined.view = {pairs, joined.allocate_column(list.format.key_width, pairs, key_bytes),
                 joined.allocate_column(list.format.value_width, pairs, value_bytes)};
  threads.for_each(starts.size(), [&](std::size_t i) {
    const pair_block& block = list.blocks[i];
    copy_column(block.keys, block.count, joined.view.keys, starts[i].pairs, starts[i].key_bytes);
    copy_column(block.values, block.count, joined.view.values, starts[i].pairs,
                starts[i].value_bytes);
  });
  return joined;
}

pair_list copy_to_host(const pair_list& on_gpu, context_state& ctx) {
  pair_list copy{on_gpu.format, on_gpu.blocks};
  download_list arrays;
  for (pair_block& block : copy.blocks) {
    for (sized_column* column : {&block.keys, &block.values}) {
      arrays.add(column->data, column->bytes);
      arrays.add(column->sizes, block.count);
    }
  }
  arrays.run(copy.memory, ctx);
  return copy;
}

table copy_to_host(const table& on_gpu, context_state& ctx) {
  table copy{on_gpu.view, on_gpu.extent};
  download_list arrays;
  arrays.add(copy.view.keys.data, copy.extent.key_bytes);
  arrays.add(copy.view.keys.offsets, copy.view.size + 1);
  arrays.add(copy.view.values.data, copy.extent.value_bytes);
  arrays.add(copy.view.values.offsets, copy.extent.pairs + 1);
  arrays.add(copy.view.groups, copy.view.size + 1);
  arrays.add(copy.view.tags, copy.extent.pairs);
  arrays.run(copy.memory, ctx);
  return copy;
}

}  // namespace twinfold::detail
