#pragma once
#include <functional>
#include <vector>

#include "twinfold/core/executor.hpp"
#include "twinfold/segments/detail/pieces.hpp"

namespace twinfold::detail::segmented {

/// A tiling of checked offsets, and the threads to work through it.
class cpu_pieces {
 public:
  /// An item's bytes decide how many pieces are worth a task.
  cpu_pieces(const executor& on, const tiling& shape, std::size_t item_bytes);

  const tiling& tiles() const { return tiles_; }

  /// Calls `work` for each piece that is not idle, in parallel.
  void for_each(const std::function<void(const piece&)>& work) const;

 private:
  const executor& on_;
  tiling tiles_;
  std::vector<index_t> firsts_;
  std::size_t pieces_per_task_;
};

/// Tiles for work that has no order to keep: as many items as make a task.
tiling task_tiling(index_view offsets, std::size_t items, std::size_t item_bytes,
                   unsigned chunk_bits = 16);

/// Calls visit(segment, its start, begin, end) for the items of each segment that a piece holds.
void for_each_part(const tiling& tiles, const piece& part, auto&& visit) {
  const index_t stop = lesser(part.last() + 1, tiles.segments());
  const index_t end = part.base + part.end;
  with_pointer(tiles.offsets, [&](const auto* offsets) {
    index_t begin = part.base + part.begin;
    for (index_t segment = part.first; segment < stop; ++segment) {
      const index_t next = lesser<index_t>(offsets[segment + 1], end);
      visit(segment, index_t{offsets[segment]}, begin, next);
      begin = next;
    }
  });
}

}  // namespace twinfold::detail::segmented
