#include "engine/spill/spilled_pairs.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "core/gpu_support.hpp"

namespace twinfold::detail {
namespace {

using gpu::pair_extent;

constexpr std::size_t largest_pair_block = 2 << 20;

/// Steps through one column of a block, on either device.
class column_cursor {
 public:
  using fetcher = std::function<void(void* host, const void* from, std::size_t size)>;

  column_cursor(const sized_column& column, std::size_t count, const fetcher& fetch)
      : rest_(column), width_(column.bytes / count), fetch_(fetch) {}

  void look_ahead(std::size_t count) {
    sizes_.resize(rest_.sizes != nullptr ? count : 0);
    fetch_(sizes_.data(), rest_.sizes, sizes_.size() * sizeof sizes_[0]);
  }
  std::size_t size_of(std::size_t index) const { return sizes_.empty() ? width_ : sizes_[index]; }

  void take(std::size_t count, const sized_column& into) {
    fetch_(into.data, rest_.data, into.bytes);
    rest_.data += into.bytes;
    if (rest_.sizes == nullptr) return;
    std::copy_n(sizes_.data(), count, into.sizes);
    rest_.sizes += count;
  }

 private:
  sized_column rest_;
  std::size_t width_;
  const fetcher& fetch_;
  std::vector<std::uint32_t> sizes_;
};

}  // namespace

spilled_pairs::spilled_pairs(pair_format format, const run_scope& scope)
    : format_(format), scope_(scope.alone()), store_(scope) {}

std::size_t spilled_pairs::words_for(pair_extent extent) const {
  const std::size_t varying =
      (format_.key_width == any_width ? 1 : 0) + (format_.value_width == any_width ? 1 : 0);
  return divide_up(
      varying * extent.pairs * sizeof(std::uint32_t) + extent.key_bytes + extent.value_bytes,
      sizeof(word));
}

pair_block spilled_pairs::place_in(word* words, std::uint64_t order, pair_extent extent) const {
  auto* sizes = reinterpret_cast<std::uint32_t*>(words);
  const auto take_sizes = [&](std::size_t width) {
    return width == any_width ? std::exchange(sizes, sizes + extent.pairs) : nullptr;
  };
  std::uint32_t* key_sizes = take_sizes(format_.key_width);
  std::uint32_t* value_sizes = take_sizes(format_.value_width);
  char* keys = reinterpret_cast<char*>(sizes);
  return {order,
          extent.pairs,
          {keys, key_sizes, extent.key_bytes},
          {keys + extent.key_bytes, value_sizes, extent.value_bytes}};
}

void spilled_pairs::add(const pair_list& pairs, device where) {
  const column_cursor::fetcher fetch = [&](void* host, const void* from, std::size_t size) {
    if (size == 0) return;
    if (where == device::gpu) return gpu::copy_to_host(scope_.state().gpu(), host, from, size);
    std::memcpy(host, from, size);
  };
  const std::size_t most_words =
      std::min(scope_.budget().scratch_per_thread() / 8, largest_pair_block) / sizeof(word);
  std::vector<word> buffer;
  for (const pair_block& whole : pairs.blocks) {
    column_cursor keys(whole.keys, whole.count, fetch);
    column_cursor values(whole.values, whole.count, fetch);
    const std::size_t words = words_for({whole.count, whole.keys.bytes, whole.values.bytes});
    const std::size_t usual_count = divide_up(whole.count, words / most_words + 1);
    for (std::size_t left = whole.count; left != 0;) {
      const std::size_t most = std::min(left, usual_count);
      keys.look_ahead(most);
      values.look_ahead(most);
      pair_extent part{};
      while (part.pairs < most && part.key_bytes + part.value_bytes < 2 * most_words * sizeof(word))
        part += {1, keys.size_of(part.pairs), values.size_of(part.pairs)};
      buffer.resize(words_for(part));
      const pair_block copy = place_in(buffer.data(), whole.order, part);
      keys.take(part.pairs, copy.keys);
      values.take(part.pairs, copy.values);
      left -= part.pairs;
      const stored_block stored = store_.spill(buffer);
      const std::lock_guard lock(mutex_);
      blocks_.push_back({whole.order, part, stored});
    }
  }
}

pair_extent spilled_pairs::extent() const {
  pair_extent total{};
  for (const block& each : blocks_) total += each.extent;
  return total;
}

void spilled_pairs::for_each_slab(const std::function<bool(pair_extent)>& fits,
                                  const std::function<void(pair_list)>& visit) {
  std::ranges::stable_sort(blocks_, {}, &block::order);
  for (std::size_t first = 0, end = 1; first < blocks_.size(); first = end++) {
    for (pair_extent taken = blocks_[first].extent; end < blocks_.size(); ++end) {
      taken += blocks_[end].extent;
      if (!fits(taken)) break;
    }
    scope_.state().report({"ordering", first, blocks_.size()});

    const std::span some(blocks_.data() + first, end - first);
    std::vector<std::size_t> starts(1);
    for (const block& each : some) starts.push_back(starts.back() + each.stored.size);
    pair_list slab{format_, std::vector<pair_block>(some.size())};
    word* words = allocate_on_host<word>(slab.memory, starts.back());
    scope_.threads().for_each(some.size(), [&](std::size_t i) {
      some[i].stored.read(words + starts[i]);
      slab.blocks[i] = place_in(words + starts[i], some[i].order, some[i].extent);
    });
    visit(std::move(slab));
  }
}

}  // namespace twinfold::detail
