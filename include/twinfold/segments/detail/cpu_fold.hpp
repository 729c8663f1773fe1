// Reduce and scan on the CPU, bracketed as fold.hpp lays down. One pass folds the segment that each
// tile leaves open, and the tiles' carries are worked out from those. A reduce has by then done all
// but the segments that cross a tile's start, so it reads each item once. A scan writes in a second
// pass, and reads twice only what crosses a tile's end.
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

/// The end of a segment, to be joined to what earlier tiles carry of it.
template <class T>
struct open_total {
  T joined_to(const auto& fold, const maybe<T>& carried) const {
    return after(fold, after(fold, carried, earlier_strips), last_strip);
  }

  maybe<T> earlier_strips;
  T last_strip;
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

  /// For the items from `begin` to `end`, of which there are some.
  open_total<total> reduce(index_t begin, index_t end) {
    if (end <= strip_end(begin)) return {{}, fold_strip(begin, end)};
    restart();
    while (strip_end(begin) < end) add_strip(begin, fold_strip(begin, end));
    return {before_strip({}), fold_strip(begin, end)};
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

/// carries[tile] holds the tail of the tile before it, and becomes the total of what all earlier
/// tiles hold of its first segment.
template <class Fold, class Total>
void add_up_tails(const Fold& fold, const tiling& tiles, std::vector<maybe<Total>>& carries) {
  std::vector<neighbours<Fold>> levels(node_levels);
  for (index_t tile = 1; tile < tiles.tiles(); ++tile) {
    if (!carries[tile].exists) continue;
    if (tiles.start_of(tiles.firsts[tile]) >= (tile - 1) << tiles.tile_bits)
      for (auto& level : levels) level.clear();
    Total node = carries[tile].value;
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
}

template <class Total>
tiling fold_tiling(index_view offsets, std::size_t items) {
  return {offsets, items, fold_shape<Total>::tile_bits, fold_shape<Total>::chunk_bits};
}

/// The totals of the segments in a piece. Places count from the tile's first item.
template <class Fold>
class piece_totals {
 public:
  using total = typename Fold::total;

  piece_totals(const reduce_call<Fold>& call, const tiling& /*tiles*/, const piece& part)
      : piece_totals(call.fold, call.values.data + part.base) {}
  piece_totals(const Fold& fold, const typename Fold::item* items)
      : fold_(fold), folder_(fold, items) {}

  open_total<total> head(unsigned end) { return folder_.reduce(0, end); }
  total whole(unsigned begin, unsigned end) {
    return folder_.reduce(begin, end).joined_to(fold_, {});
  }
  total tail(unsigned begin, unsigned end) { return folder_.tail(begin, end); }

 private:
  const Fold& fold_;
  tile_folder<Fold> folder_;
};

/// `Totals` is a piece_totals, or a quicker way to the same bits.
template <class Fold, class Totals = piece_totals<Fold>>
void reduce_items_on_cpu(const executor& on, const reduce_call<Fold>& call) {
  using total = typename Fold::total;
  const cpu_pieces pieces(on, fold_tiling<total>(call.offsets, call.values.rows), sizeof(total));
  const tiling& tiles = pieces.tiles();
  std::vector<maybe<total>> carries(tiles.tiles());
  std::vector<maybe<open_total<total>>> heads(tiles.tiles());
  pieces.for_each([&](const piece& part) {
    Totals totals(call, tiles, part);
    const bool has_head = part.count > 0 && tiles.start_of(part.first) < part.base;
    if (has_head) heads[part.tile] = {totals.head(tiles.place_in(part, part.first + 1)), true};
    const index_t first = part.first + (has_head ? 1 : 0);
    const index_t last = part.last();
    const index_t base = part.base;
    const index_view offsets = call.offsets;
    auto* const results = call.results;
    auto begin = static_cast<unsigned>(load(offsets, first) - base);
    for (index_t segment = first; segment < last; ++segment) {
      const auto end = static_cast<unsigned>(load(offsets, segment + 1) - base);
      results[segment] =
          begin == end ? call.if_empty : call.fold.finish(totals.whole(begin, end), end - begin);
      begin = end;
    }
    if (const unsigned open = tiles.place_in(part, part.open);
        !part.is_spare && open < part.tile_size)
      carries[part.tile + 1] = {totals.tail(open, part.tile_size), true};
  });

  add_up_tails(call.fold, tiles, carries);
  for (index_t tile = 1; tile < tiles.tiles(); ++tile) {
    if (!heads[tile].exists) continue;
    const index_t segment = tiles.firsts[tile];
    call.results[segment] = call.fold.finish(heads[tile].value.joined_to(call.fold, carries[tile]),
                                             tiles.start_of(segment + 1) - tiles.start_of(segment));
  }
}

template <class Fold>
void scan_on_cpu(const executor& on, const scan_call<Fold>& call) {
  using total = typename Fold::total;
  const cpu_pieces pieces(on, fold_tiling<total>(call.offsets, call.values.rows), sizeof(total));
  const tiling& tiles = pieces.tiles();
  std::vector<maybe<total>> carries(tiles.tiles());
  pieces.for_each([&](const piece& part) {
    const index_t begin = part.base + tiles.place_in(part, part.open);
    const index_t end = part.base + part.tile_size;
    if (!part.is_spare && begin < end)
      carries[part.tile + 1] = {tile_folder(call.fold, call.values.data).tail(begin, end), true};
  });
  add_up_tails(call.fold, tiles, carries);
  const maybe<total> nothing;
  pieces.for_each([&](const piece& part) {
    tile_folder folder(call.fold, call.values.data);
    for_each_part(tiles, part, [&](index_t, index_t start, index_t begin, index_t end) {
      folder.scan(start < begin ? carries[part.tile] : nothing, call.initial, begin, end,
                  call.results);
    });
  });
}

}  // namespace twinfold::detail::segmented
