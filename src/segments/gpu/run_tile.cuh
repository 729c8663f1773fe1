// A head is the first item of a run. A tile is 32 lines of one packet for each lane, so ballots
// find the heads near an item in its line, and one more ballot over the lines finds those in the
// tile.
#pragma once
#include "twinfold/segments/detail/gpu_pieces.cuh"

namespace twinfold::detail::segmented {

inline constexpr unsigned lines_per_warp = warp_size / warps;

template <unsigned Count>
struct run_tile {
  static constexpr unsigned line = Count * warp_size;
  static constexpr unsigned size = line * warp_size;

  __device__ static unsigned line_number(unsigned turn) { return warp() * lines_per_warp + turn; }
  __device__ static unsigned place(unsigned turn) {
    return line_number(turn) * line + lane() * Count;
  }

  __device__ run_tile(index_t tile, index_t items)
      : base(tile * size), used(static_cast<unsigned>(lesser<index_t>(items - base, size))) {}

  /// A bit for each head in each of this thread's packets.
  template <class T>
  __device__ void find_heads(const T* values, unsigned (&heads)[lines_per_warp]) const {
    packet<T, Count> items[lines_per_warp];
    find_heads(values, heads, items);
  }

  /// The same, and the packets.
  template <class T>
  __device__ void find_heads(const T* values, unsigned (&heads)[lines_per_warp],
                             packet<T, Count> (&items)[lines_per_warp]) const {
    values += base;
    if (used < size || base == 0 || !packet<T, Count>::can_start_at(values)) {
#pragma unroll
      for (unsigned turn = 0; turn < lines_per_warp; ++turn) {
        heads[turn] = 0;
#pragma unroll
        for (unsigned i = 0; i < Count; ++i) {
          const int at = place(turn) + i;
          const bool is_head = at < used && (base + at == 0 || values[at] != values[at - 1]);
          heads[turn] |= is_head ? 1 << i : 0;
          if (is_head) items[turn][i] = values[at];
        }
      }
      return;
    }
#pragma unroll
    for (unsigned turn = 0; turn < lines_per_warp; ++turn)
      items[turn] = *reinterpret_cast<const packet<T, Count>*>(values + place(turn));
    T wrapped = values[static_cast<int>(warp() * lines_per_warp * line) - 1];
#pragma unroll
    for (unsigned turn = 0; turn < lines_per_warp; ++turn) {
      const T left = from_lane(items[turn][Count - 1], lane() - 1);
      heads[turn] = items[turn][0] != (lane() == 0 ? wrapped : left) ? 1 : 0;
      wrapped = left;
#pragma unroll
      for (unsigned i = 1; i < Count; ++i)
        heads[turn] |= items[turn][i] != items[turn][i - 1] ? 1 << i : 0;
    }
  }

  index_t base;
  unsigned used;
};

}  // namespace twinfold::detail::segmented
