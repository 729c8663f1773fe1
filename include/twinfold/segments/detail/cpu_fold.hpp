// Reduce and scan on the CPU, bracketed as fold.hpp lays down. One pass folds the segment that each
// tile leaves open, the tiles' carries are worked out from those, and a second pass writes. So a
// reduce reads each item once, and a scan reads twice only what crosses a tile's end.
#pragma once
#include <array>
#include <vector>

#include "twinfold/segments/detail/cpu_pieces.hpp"
#include "twinfold/segments/detail/fold.hpp"

namespace twinfold::detail::segmented {

/// The running total of up to 32 neighbours, with the brackets of a warp's scan.
template <class Fold>
class neighbours {
 public:
  using total = typename Fold::total;

  const maybe<total>& so_far() const { return so_far_; }

  void clear() {
    count_ = 0;
    so_far_.exists = false;
  }

  void add(const Fold& fold, total value) {
    for (unsigned step = 0, distance = 1; step < fan_bits; ++step, distance *= 2) {
      before_step_[step][count_] = value;
      if (count_ >= distance) value = fold.combine(before_step_[step][count_ - distance], value);
    }
    ++count_;
    so_far_ = {value, true};
  }

 private:
  unsigned count_ = 0;
  maybe<total> so_far_;
  std::array<std::array<total, fan>, fan_bits> before_step_;
};

/// Folds the items of one segment within one tile.
template <class Fold>
class tile_folder {
 public:
  using item = typename Fold::item;
  using total = typename Fold::total;

  tile_folder(const Fold& fold, const item* values) : fold_(fold), values_(values) {}

  /// What a tile passes on of a segment that runs from `begin` to the tile's end.
  total tail(index_t begin, index_t end) {
    restart();
    while (begin < end) add_strip(begin, fold_strip(begin, end));
    return strips_.so_far().exists ? strips_.so_far().value : spans_.so_far().value;
  }

  /// The total up to the last of the items from `begin` to `end`, of which there are some.
  total reduce(const maybe<total>& carried, index_t begin, index_t end) {
    if (end <= strip_end(begin)) return after(fold_, carried, fold_strip(begin, end));
    restart();
    while (strip_end(begin) < end) add_strip(begin, fold_strip(begin, end));
    return after(fold_, before_strip(carried), fold_strip(begin, end));
  }

  /// Writes the totals up to each item, or up to the one before it where there is an `initial`.
  void scan(const maybe<total>& carried, const maybe<total>& initial, index_t begin, index_t end,
            total* results) {
    restart();
    while (begin < end) {
      const maybe<total> before = before_strip(carried);
      const index_t stop = lesser(strip_end(begin), end);
      maybe<total> own;
      for (index_t at = begin; at < stop; ++at) {
        const total next = after(fold_, own, values_[at]);
        results[at] = scan_result(fold_, initial, before, own, next);
        own = {next, true};
      }
      if (stop == end) break;
      add_strip(begin, own.value);
    }
  }

 private:
  /// Where brackets do not matter, a tile is one strip.
  static constexpr index_t strip =
      Fold::any_order ? fold_shape<total>::tile : fold_shape<total>::strip;

  static index_t strip_end(index_t at) { return (at | (strip - 1)) + 1; }

  void restart() {
    strips_.clear();
    spans_.clear();
  }

  total fold_strip(index_t begin, index_t end) const {
    const item* values = values_ + begin;
    const index_t count = lesser(strip_end(begin), end) - begin;
    total sum = fold_.widen(values[0]);
    if (count == strip)  // A loop of known length is unrolled.
      for (index_t i = 1; i < strip; ++i) sum = fold_.combine(sum, fold_.widen(values[i]));
    else
      for (index_t i = 1; i < count; ++i) sum = fold_.combine(sum, fold_.widen(values[i]));
    return sum;
  }

  /// Moves `at` to the next strip.
  void add_strip(index_t& at, const total& sum) {
    strips_.add(fold_, sum);
    at = strip_end(at);
    if (at % (strip * fan) != 0) return;
    spans_.add(fold_, strips_.so_far().value);
    strips_.clear();
  }

  maybe<total> before_strip(const maybe<total>& carried) const {
    return after(fold_, carried, after(fold_, spans_.so_far(), strips_.so_far()));
  }

  const Fold& fold_;
  const item* values_;
  neighbours<Fold> strips_;
  neighbours<Fold> spans_;
};

/// For each tile, the total of what earlier tiles hold of its first segment. tail(begin, end) gives
/// that of tile_folder.
template <class Fold>
std::vector<maybe<typename Fold::total>> carries_of(const Fold& fold, const cpu_pieces& pieces,
auto&& tail) {
  using total = typename Fold::total;
  const tiling& tiles = pieces.tiles();
  std::vector<maybe<total>> carries(tiles.tiles());
  pieces.for_each([&](const piece& part) {
    const index_t begin = part.base + tiles.place_in(part, part.open);
    const index_t end = part.base + part.tile_size;
    if (!part.is_spare && begin < end)
      carries[part.tile + 1] = {tail(begin, end), true};
  });

  std::vector<neighbours<Fold>> levels(node_levels);
  for (index_t tile = 1; tile < tiles.tiles(); ++tile) {
    if (!carries[tile].exists) continue;
    if (tiles.start_of(tiles.firsts[tile]) >= (tile - 1) << tiles.tile_bits)
      for (auto& level : levels) level.clear();
    total node = carries[tile].value;
    unsigned level = 0;
    for (index_t done = tile; done % fan == 0; done /= fan, ++level) {
      node = after(fold, levels[level].so_far(), node);
      levels[level].clear();
    }
    levels[level].add(fold, node);
    carries[tile] = {};
    for (level = node_levels; level-- > 0;)
      carries[tile] = after(fold, carries[tile], levels[level].so_far());
  }
  return carries;
}

/// Calls visit(folder, carried, segment, its start, begin, end, whether it ends there).
template <class Call>
void fold_each_part(const executor& on, const Call& call, auto&& visit) {
  using total = typename decltype(call.fold)::total;
  using shape = fold_shape<total>;
  const tiling tiles(call.offsets, call.values.rows, shape::tile_bits, shape::chunk_bits);
  const cpu_pieces pieces(on, tiles, sizeof(total));
  const auto carries = carries_of(call.fold, pieces, [&](index_t begin, index_t end) {
    return tile_folder(call.fold, call.values.data).tail(begin, end);
  });
  const maybe<total> nothing;
  pieces.for_each([&](const piece& part) {
    tile_folder folder(call.fold, call.values.data);
    for_each_part(tiles, part, [&](index_t segment, index_t start, index_t begin, index_t end) {
      visit(folder, start < begin ? carries[part.tile] : nothing, segment, start, begin, end,
            segment < part.last());
    });
  });
}

template <class Fold>
void reduce_items_on_cpu(const executor& on, const reduce_call<Fold>& call) {
  fold_each_part(on, call,
                 [&](auto& folder, const auto& carried, index_t segment, index_t start,
                     index_t begin, index_t end, bool ends) {
                   if (!ends) return;
                   call.results[segment] =
                       begin == end
                           ? call.if_empty
                           : call.fold.finish(folder.reduce(carried, begin, end), end - start);
                 });
}

template <class Fold>
void scan_on_cpu(const executor& on, const scan_call<Fold>& call) {
  fold_each_part(
      on, call,
      [&](auto& folder, const auto& carried, index_t, index_t, index_t begin, index_t end, bool) {
        folder.scan(carried, call.initial, begin, end, call.results);
      });
}

}  // namespace twinfold::detail::segmented
