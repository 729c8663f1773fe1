// A run's length needs both its ends. One kernel writes the runs inside each tile, a scan links the
// tiles, and another writes the runs that reach a tile's ends. So each item is read and written
// once.
#pragma once
#include <span>

#include "segments/gpu/run_tile.cuh"
#include "twinfold/segments/scan.hpp"

namespace twinfold::detail::segmented {

/// Up to here one launch is worth the risk that each block reads a long run to its ends.
inline constexpr index_t most_items_to_look_through = 1 << 18;

/// What run_counts keeps for each tile, in one array so that one scan for maxima serves both ways:
/// the last head up to its end, and in reverse order and negated, the first head from its start on.
struct outer_heads {
  __device__ index_t& last_through(index_t tile) const { return both[tile]; }
  __device__ index_t& minus_first_from(index_t tile) const { return both[2 * tiles - 1 - tile]; }
  TWINFOLD_HOST_DEVICE index_t* offsets() const { return both + 2 * tiles; }

  index_t* both;
  index_t tiles;
  index_t items;
};

/// Writes the counts of the two runs that reach a tile's ends. Each of `threads` threads takes a
/// share.
template <class Count, unsigned Width>
__device__ void write_outer_runs(const run_tile<Width>& tile, unsigned thread, unsigned threads,
                                 index_t before, index_t first, index_t last, index_t after,
                                 Count* counts) {
  const auto fill = [&](index_t begin, index_t end) {
    packet<Count, Width> same;
#pragma unroll
    for (Count& count : same.items) count = static_cast<Count>(end - begin);
    const auto from = static_cast<unsigned>(greater<index_t>(begin - tile.base, 0));
    const auto to = static_cast<unsigned>(lesser<index_t>(end - tile.base, tile.used));
    for (unsigned at = from - from % tile.line + thread * Width; at < to; at += threads * Width)
      same.store(counts + tile.base, at, from, to);
  };
  fill(before, first);
  if (last >= tile.base) fill(last, after);
}

/// How far a tile's first and last values reach beyond it. Half of the warps look each way, each at
/// stretches of its own until it meets another value. All threads of the block must call.
template <class T, unsigned Width>
__device__ void look_outward(const T* values, int items, const run_tile<Width>& tile,
                             int (&reach)[warps]) {
  constexpr int batch = 16;
  const bool is_left = warp() < warps / 2;
  const int edge = static_cast<int>(tile.base) + (is_left ? 0 : tile.used - 1);
  const int room = is_left ? edge : items - 1 - edge;
  const T value = values[edge];
  int found = room;
  for (int from = warp() % (warps / 2) * batch * warp_size; from < room;
       from += warps / 2 * batch * warp_size) {
#pragma unroll
    for (int i = batch - 1; i >= 0; --i) {
      const int distance = lesser<int>(from + i * warp_size + lane(), room - 1);
      if (values[is_left ? edge - 1 - distance : edge + 1 + distance] != value) found = distance;
    }
    if (__any_sync(all_lanes, found < room)) break;
  }
#pragma unroll
  for (unsigned distance = 1; distance < warp_size; distance *= 2)
    found = lesser(found, __shfl_xor_sync(all_lanes, found, distance));
  if (lane() == 0) reach[warp()] = found;
}

/// Writes the counts of the runs between a tile's first and last heads, and notes those two in
/// `outer`. A small input has no array there: each block looks outward, and writes the rest too.
template <class T, class Count, unsigned Width>
__global__ void __launch_bounds__(block_size)
    count_inner_runs(const T* __restrict__ values, Count* __restrict__ counts,
                     const outer_heads outer) {
  using tile_type = run_tile<Width>;
  __shared__ int reach[warps];
  __shared__ int first_in_line[warp_size], last_in_line[warp_size];
  const tile_type tile(blockIdx.x, outer.items);
  unsigned heads[lines_per_warp];
  tile.find_heads(values, heads);
  if (outer.both == nullptr) look_outward(values, static_cast<int>(outer.items), tile, reach);

  unsigned lanes_with_head[lines_per_warp];
  const auto own_first = [&](unsigned turn) {
    return int(tile.place(turn)) + lowest_bit(heads[turn]);
  };
  const auto own_last = [&](unsigned turn) {
    return int(tile.place(turn)) + highest_bit(heads[turn]);
  };
#pragma unroll
  for (unsigned turn = 0; turn < lines_per_warp; ++turn) {
    const unsigned lanes = lanes_with_head[turn] = __ballot_sync(all_lanes, heads[turn] != 0);
    if (lane() == greater(lowest_bit(lanes), 0))
      first_in_line[tile.line_number(turn)] = lanes != 0 ? own_first(turn) : -1;
    if (lane() == greater(highest_bit(lanes), 0))
      last_in_line[tile.line_number(turn)] = own_last(turn);
  }
  __syncthreads();
  const unsigned lines_with_head = __ballot_sync(all_lanes, first_in_line[lane()] >= 0);
  const auto first_of = [&](unsigned lines) { return first_in_line[lowest_bit(lines) & 31]; };
  const auto last_of = [&](unsigned lines) { return last_in_line[highest_bit(lines) & 31]; };
  const int first = first_of(lines_with_head);
  const int last = last_of(lines_with_head);

  if (lines_with_head != 0) {
#pragma unroll
    for (unsigned turn = 0; turn < lines_per_warp; ++turn) {
      const unsigned left = lanes_with_head[turn] & bits_below(lane());
      const unsigned right = lanes_with_head[turn] & bits_above(lane());
      int begin = from_lane(own_last(turn), highest_bit(left));
      int end = from_lane(own_first(turn), lowest_bit(right));
      if (left == 0) begin = last_of(lines_with_head & bits_below(tile.line_number(turn)));
      if (right == 0) end = first_of(lines_with_head & bits_above(tile.line_number(turn)));
      const int at = tile.place(turn);
      int begins[Width];
      packet<Count, Width> lengths;
#pragma unroll
      for (int i = 0; i < Width; ++i)
        begins[i] = begin = (heads[turn] >> i & 1) != 0 ? at + i : begin;
#pragma unroll
      for (int i = Width - 1; i >= 0; --i) {
        lengths[i] = static_cast<unsigned>(end - begins[i]);
        if ((heads[turn] >> i & 1) != 0) end = at + i;
      }
      // A packet is written whole, and what it holds of an outer run is put right later.
      if (at + int{Width} > first && at < last) lengths.store(counts + tile.base, at, 0, tile.used);
    }
  }

  const index_t first_head = lines_with_head != 0 ? tile.base + first : outer.items;
  const index_t last_head = lines_with_head != 0 ? tile.base + last : 0;
  if (outer.both != nullptr) {
    if (gpu::thread_index() < 3) outer.offsets()[threadIdx.x] = threadIdx.x * outer.tiles;
    if (threadIdx.x != 0) return;
    outer.last_through(blockIdx.x) = last_head;
    outer.minus_first_from(blockIdx.x) = -first_head;
    return;
  }
  __syncthreads();
  const auto least = [](const int* four) {
    return lesser(lesser(four[0], four[1]), lesser(four[2], four[3]));
  };
  const index_t after = tile.base + tile.used + least(reach + warps / 2);
  write_outer_runs(tile, threadIdx.x, block_size, tile.base - least(reach),
                   lesser(first_head, after), last_head, after, counts);
}

/// A warp for each tile, once `outer` has been scanned.
template <class Count, unsigned Width>
__global__ void __launch_bounds__(block_size)
    count_outer_runs(Count* counts, const outer_heads outer) {
  const auto index = static_cast<index_t>(gpu::thread_index() / warp_size);
  if (index >= outer.tiles) return;
  write_outer_runs(run_tile<Width>(index, outer.items), lane(), warp_size,
                   index > 0 ? outer.last_through(index - 1) : 0, -outer.minus_first_from(index),
                   outer.last_through(index),
                   index + 1 < outer.tiles ? -outer.minus_first_from(index + 1) : outer.items,
                   counts);
}

template <class T, class Count>
void count_runs_of(cudaStream_t stream, const T* values, index_t items, Count* counts) {
  constexpr unsigned width = 16 / greater(sizeof(T), sizeof(Count));
  const auto tiles = static_cast<index_t>(divide_up(items, run_tile<width>::size));
  const bool is_small = items <= most_items_to_look_through;
  const gpu::stream_memory memory(is_small ? 0 : (2 * tiles + 3) * sizeof(index_t), stream);
  const outer_heads outer{memory.as<index_t>(), tiles, items};
  launch_blocks(count_inner_runs<T, Count, width>, tiles, stream, values, counts, outer);
  if (is_small) return;
  const std::span both(outer.both, 2 * tiles);
  segmented_scan(on_gpu(stream), both, index_view(outer.offsets(), 3), both, reduction::max);
  gpu::check(gpu::launch(count_outer_runs<Count, width>, tiles * warp_size, stream, counts, outer),
             "count runs");
}

}  // namespace twinfold::detail::segmented
