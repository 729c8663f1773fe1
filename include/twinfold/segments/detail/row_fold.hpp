// Reduces the rows of a matrix, with one set of steps for both devices.
//
// A tile of 256 rows is folded from top to bottom. A segment inside one is then done; of the others
// each tile keeps a head, which ends there, and a tail, which goes on. Where 32 aligned tails
// belong to one segment they are folded into a node, and so on up. Last, a head is joined to what
// precedes it, from left to right and by the largest nodes that fit.
//
// `Sums` holds the totals of some columns: a few in a GPU thread's registers, or all on a core.
#pragma once
#include <memory>

#include "twinfold/segments/detail/cpu_pieces.hpp"
#include "twinfold/segments/detail/fold.hpp"

namespace twinfold::detail::segmented {

inline constexpr unsigned row_tile_bits = 8;
inline constexpr unsigned row_chunk_bits = 8;

template <class Fold>
struct row_steps {
  using total = typename Fold::total;

  /// The totals that `partials` must have room for.
  static std::size_t scratch_size(const tiling& tiles, std::size_t width) {
    return (tiles.tiles() - 1 + level_start(tiles.tiles() - 1, node_levels)) * width;
  }

  /// How many nodes a level has. The last tile has no tail, as the first has no head.
  TWINFOLD_HOST_DEVICE index_t nodes_on(unsigned level) const {
    return (tiles.tiles() - 1) >> (fan_bits * level);
  }

  template <class Sums>
  TWINFOLD_HOST_DEVICE void fold_piece(const piece& part, Sums sums) const {
    const bool is_entered = tiles.start_of(part.first) < part.base && part.tile > 0;
    unsigned begin = part.begin;
    for (unsigned i = 0; i <= part.count; ++i) {
      const bool ends = i < part.count;
      const unsigned end = ends ? tiles.place_in(part, part.first + i + 1) : part.end;
      if (begin < end) {
        add_items(sums, part.base + begin, end - begin);
        if (!ends) {
          if (part.tile < nodes_on(0)) sums.save(node(0, part.tile));
        } else if (i == 0 && is_entered) {
          sums.save(head(part.tile));
        } else {
          sums.finish(call.fold, row(call.results, part.first + i), end - begin);
        }
      } else if (ends) {
        sums.fill(row(call.results, part.first + i), call.if_empty);
      }
      begin = end;
    }
  }

  template <class Sums>
  TWINFOLD_HOST_DEVICE void add_items(Sums& sums, index_t first, unsigned count) const {
    if constexpr (Sums::gathers)
      sums.add_gathered(call, first, count);
    else
      sums.add(call.fold, row(call.values.data, first), count, true);
  }

  template <class Sums>
  TWINFOLD_HOST_DEVICE void fold_node(unsigned level, index_t index, Sums sums) const {
    const index_t first_tile = index << (fan_bits * level);
    const index_t open = tiles.firsts[(index + 1) << (fan_bits * level)];
    if (tiles.start_of(open) >> row_tile_bits > first_tile) return;
    sums.add(call.fold, node(level - 1, index * fan), fan, true);
    sums.save(node(level, index));
  }

  /// For each tile but the first.
  template <class Sums>
  TWINFOLD_HOST_DEVICE void join_head(index_t tile, Sums sums) const {
    const index_t segment = tiles.firsts[tile];
    if (tiles.firsts[tile + 1] <= segment) return;
    const index_t start = clamped(tiles.start_of(segment), 0, tiles.items);
    const index_t first_tile = start >> row_tile_bits;
    if (first_tile >= tile) return;
    for (index_t at = first_tile; at < tile;) {
      unsigned level = 0;
      while ((at >> (fan_bits * level)) % fan == 0 && (tile - at) >> (fan_bits * level) >= fan)
        ++level;
      const unsigned bits = fan_bits * level;
      const index_t count = lesser(fan - (at >> bits) % fan, (tile - at) >> bits);
      sums.add(call.fold, node(level, at >> bits), static_cast<unsigned>(count), at == first_tile);
      at += count << bits;
    }
    sums.add(call.fold, head(tile), 1, false);
    sums.finish(call.fold, row(call.results, segment), tiles.start_of(segment + 1) - start);
  }

  template <class T>
  TWINFOLD_HOST_DEVICE T* row(T* matrix, index_t index) const {
    return matrix + index * call.values.width;
  }
  TWINFOLD_HOST_DEVICE total* head(index_t tile) const { return row(partials, tile - 1); }
  TWINFOLD_HOST_DEVICE total* node(unsigned level, index_t index) const {
    return row(partials, nodes_on(0) + level_start(nodes_on(0), level) + index);
  }

  reduce_call<Fold> call;
  tiling tiles;
  total* partials;
};

/// An item, or a total that was saved, as a total.
template <class Fold, class T>
TWINFOLD_HOST_DEVICE typename Fold::total as_total(const Fold& fold, const T& value) {
  if constexpr (std::is_same_v<T, typename Fold::total>)
    return value;
  else
    return fold.widen(value);
}

/// All columns at once, so that rows are read in order and the compiler can use vectors.
template <class Fold>
struct whole_row {
  using total = typename Fold::total;
  using result = typename Fold::result;
  static constexpr bool gathers = false;

  template <class T>
  TWINFOLD_HOST_DEVICE void add(const Fold fold, const T* rows, unsigned count, bool afresh) const {
    for (; count > 0; --count, rows += width, afresh = false) {
      if (afresh)
        for (std::size_t i = 0; i < width; ++i) sums[i] = as_total(fold, rows[i]);
      else
        for (std::size_t i = 0; i < width; ++i)
          sums[i] = fold.combine(sums[i], as_total(fold, rows[i]));
    }
  }
  TWINFOLD_HOST_DEVICE void save(total* row) const {
    for (std::size_t i = 0; i < width; ++i) row[i] = sums[i];
  }
  TWINFOLD_HOST_DEVICE void finish(const Fold fold, result* row, index_t count) const {
    for (std::size_t i = 0; i < width; ++i) row[i] = fold.finish(sums[i], count);
  }
  TWINFOLD_HOST_DEVICE void fill(result* row, const result value) const {
    for (std::size_t i = 0; i < width; ++i) row[i] = value;
  }

  total* sums;
  std::size_t width;
};

/// `ItemSums` is a whole_row, or one that gathers.
template <class Fold, class ItemSums = whole_row<Fold>>
void reduce_rows_on_cpu(const executor& on, const reduce_call<Fold>& call) {
  using total = typename Fold::total;
  constexpr std::size_t nodes_per_task = 64;
  const std::size_t width = call.values.width;
  const tiling tiles(call.offsets, call.values.rows, row_tile_bits, row_chunk_bits);
  const cpu_pieces pieces(on, tiles, width * sizeof(total));
  const auto room = [](std::size_t size) { return std::make_unique_for_overwrite<total[]>(size); };
  const auto partials = room(row_steps<Fold>::scratch_size(tiles, width));
  const row_steps<Fold> steps{call, pieces.tiles(), partials.get()};

  pieces.for_each([&](const piece& part) {
    steps.fold_piece(part, ItemSums{whole_row<Fold>{room(width).get(), width}});
  });
  const auto for_each_node = [&](unsigned level, auto&& step) {
    for_each_range(on, steps.nodes_on(level), nodes_per_task, [&](index_t begin, index_t end) {
      const auto sums = room(width);
      for (index_t index = begin; index < end; ++index)
        step(index, whole_row<Fold>{sums.get(), width});
    });
  };
  for (unsigned level = 1; steps.nodes_on(level) > 0; ++level)
    for_each_node(level, [&](index_t index, auto sums) { steps.fold_node(level, index, sums); });
  for_each_node(0, [&](index_t index, auto sums) { steps.join_head(index + 1, sums); });
}

}  // namespace twinfold::detail::segmented
