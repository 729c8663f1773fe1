// Cuts ragged data into pieces of bounded work, in the same way on both devices.
//
// Items are cut into tiles at fixed positions, which keeps loads aligned and the order of a sum
// independent of who computes it. A tile is one piece unless it is crowded with empty segments.
// Segments are cut into chunks too, and a tile's own piece stops at the second chunk boundary;
// each later chunk that starts in it is a spare piece. So a piece has at most one tile of items and
// two chunks of segments, and only a tile's own piece can begin inside a segment.
//
// Whatever the offsets hold, a piece stays inside the items and the segments.
#pragma once
#include "twinfold/segments/detail/indices.hpp"

namespace twinfold::detail::segmented {

struct piece {
  bool is_spare = false;
  index_t tile = 0;
  index_t base = 0;        ///< The tile's first item.
  unsigned tile_size = 0;  ///< Less than a whole tile at the end of the items.
  unsigned begin = 0;      ///< The piece's items, from `base`.
  unsigned end = 0;
  index_t first = 0;   ///< The segments from `first` on ...
  unsigned count = 0;  ///< ... of which this many end in the piece.
  /// The segment that the next tile begins with, or one past the last. The piece holds what the
  /// tile has of it if it is `first + count`.
  index_t open = 0;

  TWINFOLD_HOST_DEVICE index_t last() const { return first + count; }
  TWINFOLD_HOST_DEVICE bool is_idle() const { return is_spare && count == 0; }
  TWINFOLD_HOST_DEVICE bool has_no_items() const { return begin == end; }
};

class tiling {
 public:
  tiling(index_view starts, std::size_t item_count, unsigned log_tile, unsigned log_chunk)
      : offsets(starts),
        items(static_cast<index_t>(item_count)),
        tile_bits(log_tile),
        chunk_bits(log_chunk),
        tiles_(static_cast<unsigned>(tile_ending_at(items) + 1)),
        spares_(static_cast<unsigned>(greater<index_t>(((segments() - 1) >> chunk_bits) - 1, 0))) {}

  TWINFOLD_HOST_DEVICE index_t segments() const { return static_cast<index_t>(offsets.size()) - 1; }
  TWINFOLD_HOST_DEVICE index_t start_of(index_t segment) const { return load(offsets, segment); }

  /// At least one, for segments that are all empty.
  TWINFOLD_HOST_DEVICE index_t tiles() const { return tiles_; }
  TWINFOLD_HOST_DEVICE index_t spares() const { return spares_; }
  TWINFOLD_HOST_DEVICE index_t pieces() const { return spares() + tiles(); }

  /// What `firsts[tile]` must hold, for a tile from 0 to tiles(): the segment of its first item.
  /// That is known to be from `least` to `most`.
  TWINFOLD_HOST_DEVICE index_t find_first(index_t tile, index_t least, index_t most) const {
    if (tile == 0) return 0;
    if (tile == tiles()) return segments();
    while (least < most) {
      // Three probes at a time halve the number of waits for memory.
      const index_t middle = most - (most - least) / 2;
      const index_t low = middle - (middle - least) / 2;
      const index_t high = most - (most - middle) / 2;
      const bool is_past_low = start_of(low) <= tile << tile_bits;
      const bool is_past_middle = start_of(middle) <= tile << tile_bits;
      const bool is_past_high = start_of(high) <= tile << tile_bits;
      most = !is_past_low      ? low - 1
             : !is_past_middle ? middle - 1
             : !is_past_high   ? high - 1
                               : most;
      least = !is_past_low ? least : !is_past_middle ? low : !is_past_high ? middle : high;
    }
    return least;
  }

  /// Spare pieces come first, and most are idle.
  TWINFOLD_HOST_DEVICE index_t tile_of(index_t index) const {
    if (index >= spares()) return index - spares();
    return tile_ending_at(lesser(start_of((index + 2) << chunk_bits), items));
  }

  TWINFOLD_HOST_DEVICE piece operator[](index_t index) const {
    const index_t tile = tile_of(index);
    if (index >= spares()) return own_piece(tile, firsts[tile], firsts[tile + 1]);
    const index_t first = (index + 2) << chunk_bits;
    const index_t open = firsts[tile + 1];
    if (first < reach_of(firsts[tile]) || first >= open) return {.is_spare = true};
    piece spare = cut(tile, first, first + (index_t{1} << chunk_bits), open);
    spare.is_spare = true;
    spare.begin = place_in(spare, first);
    return spare;
  }

  TWINFOLD_HOST_DEVICE piece own_piece(index_t tile, index_t first, index_t open) const {
    return cut(tile, first, reach_of(first), greater(first, open));
  }

  /// Where a segment starts, from the piece's base, and held to its tile.
  TWINFOLD_HOST_DEVICE unsigned place_in(const piece& part, index_t segment) const {
    const index_t start = clamped(start_of(segment), part.base, part.base + part.tile_size);
    return static_cast<unsigned>(start - part.base);
  }

  index_view offsets;
  index_t items;
  unsigned tile_bits;   ///< A tile has 2^tile_bits items.
  unsigned chunk_bits;  ///< A chunk has 2^chunk_bits segments.
  const index_t* firsts = nullptr;
  /// How many tiles ahead a GPU's block has L2 fetch. Its own loads then take a short and even
  /// time, which counts where blocks wait for each other.
  unsigned ahead = 0;

 private:
  TWINFOLD_HOST_DEVICE index_t tile_ending_at(index_t item) const {
    return (greater<index_t>(item, 1) - 1) >> tile_bits;
  }

  TWINFOLD_HOST_DEVICE index_t reach_of(index_t first) const {
    return ((first >> chunk_bits) + 2) << chunk_bits;
  }

  TWINFOLD_HOST_DEVICE piece cut(index_t tile, index_t first, index_t reach, index_t open) const {
    piece part{.tile = tile, .base = tile << tile_bits, .first = first, .open = open};
    part.tile_size = static_cast<unsigned>(lesser(items - part.base, index_t{1} << tile_bits));
    part.count = static_cast<unsigned>(lesser(reach, open) - first);
    part.end = reach < open ? place_in(part, reach) : part.tile_size;
    return part;
  }

  unsigned tiles_;
  unsigned spares_;
};

}  // namespace twinfold::detail::segmented
