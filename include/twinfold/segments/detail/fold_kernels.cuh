// Reduce and scan in one pass over the items, bracketed as fold.hpp lays down. Each item is read
// once, and each offset once from memory.
#pragma once
#include "twinfold/segments/detail/few_segments.cuh"
#include "twinfold/segments/detail/fold_tile.cuh"

namespace twinfold::detail::segmented {

__device__ inline bool block_is_idle(const tiling& tiles) {
  return blockIdx.x < tiles.spares() && tiles[blockIdx.x].is_idle();
}

/// Strips are scanned in place, and then a thread for each segment picks up the total at its end.
template <class Fold, bool Gathers = false>
__global__ void __launch_bounds__(block_size,
                                  divide_up(resident_blocks<typename Fold::total>, Gathers ? 2 : 1))
    reduce_items(const __grid_constant__ reduce_call<Fold> call,
                 const __grid_constant__ tiling tiles,
                 const __grid_constant__ carry_tree<typename Fold::total> tree) {
  using total = typename Fold::total;
  constexpr unsigned strip = fold_shape<total>::strip;
  __shared__ typename fold_tile<Fold>::storage shared;
  __shared__ raw_array<total, block_size> before_strip;
  if (block_is_idle(tiles)) return;
  const fold_tile<Fold> tile(call, tiles, tree, shared, std::bool_constant<Gathers>());
  const piece& part = tile.part;

  total sum;
  tile.template walk_strip<true>([&](unsigned index, total& value) {
    tile.add(sum, index, value);
    value = sum;
  });
  before_strip[threadIdx.x] = tile.scan_strips(sum).in_tile.value;
  __syncthreads();

  const near_starts starts(tiles, part);
  auto* results = call.results + part.first;
  unsigned i = threadIdx.x + (tile.is_entered() ? 1 : 0);
  // Each turn asks for the next one's offsets.
  unsigned next_begin = starts[lesser(i, part.count)], next_end = starts[lesser(i + 1, part.count)];
#pragma unroll 1
  for (; i < part.count; i += block_size) {
    const unsigned begin = next_begin;
    const unsigned end = lesser(next_end, part.tile_size);
    if (i + block_size < part.count) {
      next_begin = starts[i + block_size];
      next_end = starts[i + block_size + 1];
    }
    auto result = call.if_empty;
    if (begin < end) {
      const unsigned last_strip = (end - 1) / strip;
      const maybe<total> before{before_strip[last_strip], begin / strip < last_strip};
      result = call.fold.finish(after(call.fold, before, tile[end - 1]), end - begin);
    }
    results[i] = result;
  }

  const bool finishes_first = tile.is_entered() && part.count > 0;
  const maybe<total> carried = tile.look_back(finishes_first);
  if (!finishes_first || threadIdx.x != 0) return;
  const unsigned last = (starts[1] - 1) % fold_shape<total>::tile;
  const maybe<total> before{before_strip[last / strip], last >= strip};
  results[0] = call.fold.finish(after(call.fold, after(call.fold, carried, before), tile[last]),
                                part.base + last + 1 - tile.first_start);
}

/// Strips are folded once for their totals, and again once their carries are known.
template <class Fold>
__global__ void __launch_bounds__(block_size, resident_blocks<typename Fold::total>)
    scan_items(const __grid_constant__ scan_call<Fold> call, const __grid_constant__ tiling tiles,
               const __grid_constant__ carry_tree<typename Fold::total> tree) {
  using total = typename Fold::total;
  using tile_type = fold_tile<Fold>;
  __shared__ typename tile_type::storage shared;
  if (blockIdx.x < tiles.spares() && tiles[blockIdx.x].has_no_items()) return;
  const tile_type tile(call, tiles, tree, shared);
  const piece& part = tile.part;

  total sum;
  tile.template walk_strip<false>(
      [&](unsigned index, total& value) { tile.add(sum, index, value); });
  const auto carry = tile.scan_strips(sum);
  maybe<total> before = tile.look_back(true);
  before.exists = before.exists && carry.began_earlier;
  before = after(call.fold, before, carry.in_tile);

  const unsigned carried_items = before.exists ? lowest_bit(tile.heads) : 0;
  if (call.initial.exists) {
    total upto = before.value;
    tile.template walk_strip<true>([&](unsigned index, total& value) {
      tile.add(sum, index, value);
      value = call.fold.finish(
          tile.is_head(index) ? call.initial.value : call.fold.combine(call.initial.value, upto),
          1);
      upto = index < carried_items ? call.fold.combine(before.value, sum) : sum;
    });
  } else {
    tile.template walk_strip<true>([&](unsigned index, total& value) {
      tile.add(sum, index, value);
      value =
          call.fold.finish(index < carried_items ? call.fold.combine(before.value, sum) : sum, 1);
    });
  }
  __syncwarp();

  // Of a crowded tile, the own piece writes the open segment too. It has read those items to
  // publish them, and no other block may have replaced them by then.
  constexpr unsigned span = fold_shape<total>::strip * warp_size;
  total* results = call.results + part.base;
  if (!part.is_spare && part.end == fold_shape<total>::tile &&
      tile_type::packet_type::can_start_at(results)) {
#pragma unroll
    for (unsigned p = 0; p < tile_type::strip_packets; ++p) {
      const unsigned index = (warp() * tile_type::strip_packets + p) * warp_size + lane();
      reinterpret_cast<typename tile_type::packet_type*>(results)[index] = tile.packet_at(index);
    }
    return;
  }
  const unsigned open_start = tiles.place_in(part, part.open);
  for (unsigned at = warp() * span + lane(); at < lesser((warp() + 1) * span, part.tile_size);
       at += warp_size)
    if (at >= open_start ? !part.is_spare : at >= part.begin && at < part.end)
      results[at] = tile[at];
}

template <class Call>
void fold_items_on_gpu(const Call& call, cudaStream_t stream, void (*few_kernel)(Call),
                       auto kernel) {
  using total = typename decltype(Call::fold)::total;
  using shape = fold_shape<total>;
  if (few_kernel != nullptr && has_few_segments<total>(call.offsets, call.values.rows))
    return launch_blocks(few_kernel, call.offsets.size() - 1, stream, call);
  const tiling tiles(call.offsets, call.values.rows, shape::tile_bits, shape::chunk_bits);
  const gpu_pieces pieces(tiles, stream, carry_tree<total>::words_for(tiles.tiles()));
  launch_blocks(kernel, tiles.pieces(), stream, call, pieces.tiles(),
                carry_tree<total>(pieces.zeroed(), tiles.tiles()));
}

template <class Fold>
void reduce_gathered_items(cudaStream_t stream, const reduce_call<Fold>& call) {
  // Each look-up in flight holds a line of L1, which is what shared memory leaves of their store.
  constexpr int percent_shared = 40;
  gpu::check(cudaFuncSetAttribute(reduce_items<Fold, true>,
                                  cudaFuncAttributePreferredSharedMemoryCarveout, percent_shared),
             "prepare a kernel");
  fold_items_on_gpu(call, stream, {}, reduce_items<Fold, true>);
}

template <class Fold>
void reduce_items_on_gpu(cudaStream_t stream, const reduce_call<Fold>& call) {
  if constexpr (takes_indices<Fold>)
    if (!call.source.is_plain()) return reduce_gathered_items(stream, call);
  fold_items_on_gpu(call, stream, reduce_few_segments<Fold>, reduce_items<Fold>);
}

template <class Fold>
void scan_on_gpu(cudaStream_t stream, const scan_call<Fold>& call) {
  fold_items_on_gpu(call, stream, scan_few_segments<Fold>, scan_items<Fold>);
}

}  // namespace twinfold::detail::segmented
