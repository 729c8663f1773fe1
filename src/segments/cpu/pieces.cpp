#include <algorithm>
#include <bit>

#include "twinfold/segments/detail/cpu_pieces.hpp"

namespace twinfold::detail::segmented {
namespace {

constexpr std::size_t task_bytes = std::size_t{1} << 20;
constexpr std::size_t searches_per_task = 1024;

std::size_t items_per_task(std::size_t item_bytes) {
  return std::max<std::size_t>(task_bytes / std::max<std::size_t>(item_bytes, 4), 1);
}

/// Finds the first segments of the tiles between two whose own are known. Halving the tiles narrows
/// the searches, so that most of them stay in a few cache lines.
void find_firsts_between(const tiling& tiles, index_t* firsts, index_t low, index_t high) {
  if (high - low < 2) return;
  const index_t middle = low + (high - low) / 2;
  firsts[middle] =
      tiles.find_first(middle, firsts[low], lesser(firsts[high], tiles.segments() - 1));
  find_firsts_between(tiles, firsts, low, middle);
  find_firsts_between(tiles, firsts, middle, high);
}

}  // namespace

cpu_pieces::cpu_pieces(const executor& on, const tiling& shape, std::size_t item_bytes)
    : on_(on),
      tiles_(shape),
      firsts_(shape.tiles() + 1),
      pieces_per_task_(std::max<std::size_t>(items_per_task(item_bytes) >> shape.tile_bits, 1)) {
  tiles_.firsts = firsts_.data();
  const index_t count = shape.tiles();
  for (index_t tile = 0; tile < count; tile += searches_per_task)
    firsts_[tile] = shape.find_first(tile, 0, shape.segments() - 1);
  firsts_[count] = shape.segments();
  for_each_range(on, count, searches_per_task, [&](index_t low, index_t high) {
    find_firsts_between(shape, firsts_.data(), low, high);
  });
}

void cpu_pieces::for_each(const std::function<void(const piece&)>& work) const {
  for_each_range(on_, tiles_.pieces(), pieces_per_task_, [&](index_t begin, index_t end) {
    for (index_t index = begin; index < end; ++index)
      if (const piece part = tiles_[index]; !part.is_idle()) work(part);
  });
}

tiling task_tiling(index_view offsets, std::size_t items, std::size_t item_bytes,
                   unsigned chunk_bits) {
  const auto tile_bits = static_cast<unsigned>(std::bit_width(items_per_task(item_bytes)) - 1);
  return {offsets, items, tile_bits, chunk_bits};
}

}  // namespace twinfold::detail::segmented
