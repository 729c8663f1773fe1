// A block for each piece, after a kernel that searches the offsets for where the tiles begin.
#pragma once
#include "twinfold/core/detail/stream.cuh"
#include "twinfold/segments/detail/block.cuh"
#include "twinfold/segments/detail/pieces.hpp"

namespace twinfold::detail::segmented {

/// A tiling whose `firsts` are filled in on a stream, and words that are zeroed on the way.
class gpu_pieces {
 public:
  gpu_pieces(const tiling& shape, cudaStream_t stream, std::size_t zeroed_words = 0);

  const tiling& tiles() const { return tiles_; }
  word* zeroed() const { return memory_.as<word>(); }

 private:
  tiling tiles_;
  gpu::stream_memory memory_;
};

void launch_blocks(auto kernel, std::size_t blocks, cudaStream_t stream, const auto&... arguments) {
  gpu::check(gpu::launch(kernel, blocks * block_size, stream, arguments...), "start a kernel");
}

/// One thread works it out, since every warp would spend as long on it as on its items.
/// This is a barrier.
__device__ inline piece piece_of_block(const tiling& tiles) {
  __shared__ raw_array<piece, 1> shared;
  if (threadIdx.x == 0) shared[0] = tiles[blockIdx.x];
  __syncthreads();
  return shared[0];
}

/// Further ahead, what was fetched is evicted before its turn.
inline unsigned tiles_to_prefetch() { return 2 * gpu::multiprocessors(); }

__device__ inline void prefetch_line(const void* address) {
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

/// Has L2 fetch the `count` items from `first` on, unless they go past `items`.
template <class T>
__device__ void prefetch_items(const T* values, index_t first, unsigned count, index_t items) {
  constexpr unsigned line = 128;
  if (threadIdx.x * line < count * sizeof(T) && first + count <= items)
    prefetch_line(reinterpret_cast<const char*>(values + first) + threadIdx.x * line);
}

/// Has L2 fetch a later tile's part of an array that has `bytes` for each segment but the last.
__device__ inline void prefetch_segments(const tiling& tiles, const void* array, unsigned bytes) {
  constexpr unsigned line = 128;
  if (warp() < warps - 2 || tiles.firsts == nullptr) return;
  const index_t tile = blockIdx.x - tiles.spares() + tiles.ahead;
  if (tile < 0 || tile + 1 >= tiles.tiles()) return;
  const index_t at = tiles.firsts[tile] * bytes + (block_size - 1 - threadIdx.x) * line;
  if (at < tiles.firsts[tile + 1] * bytes) prefetch_line(static_cast<const char*>(array) + at);
}

__device__ inline void prefetch_offsets(const tiling& tiles) {
  prefetch_segments(tiles, tiles.offsets.data(), tiles.offsets.is_wide() ? 8 : 4);
}

/// Sets loaded[i] to read(the row of item place(i)). All indices are asked for before any row.
template <class Item, class Loaded, unsigned Batch>
__device__ void read_rows(const row_source<Item>& source, auto&& place, Loaded (&loaded)[Batch],
                          auto&& read) {
  std::size_t rows[Batch];
  const auto look_up = [&](const auto* indices) {
#pragma unroll
    for (unsigned i = 0; i < Batch; ++i) rows[i] = indices[place(i)];
#pragma unroll
    for (unsigned i = 0; i < Batch; ++i) rows[i] = lesser(rows[i], source.last_row);
  };
  if (!source.has_indices()) {
#pragma unroll
    for (unsigned i = 0; i < Batch; ++i) rows[i] = place(i);
  } else if (source.indices.is_wide()) {
    look_up(static_cast<const word*>(source.indices.data()));
  } else {
    look_up(static_cast<const unsigned*>(source.indices.data()));
  }
#pragma unroll
  for (unsigned i = 0; i < Batch; ++i) loaded[i] = read(rows[i]);
}

/// The starts of a piece's segments, from its base. Only their lower halves are read, which is
/// enough for those that start in the tile, and makes one loop do for offsets of both widths.
class near_starts {
 public:
  __device__ near_starts(const tiling& tiles, const piece& part)
      : stride_bits_(tiles.offsets.is_wide() ? 1 : 0),
        base_(static_cast<unsigned>(part.base)),
        halves_(static_cast<const unsigned*>(tiles.offsets.data()) + (part.first << stride_bits_)) {
  }

  __device__ unsigned operator[](unsigned index) const {
    return halves_[index << stride_bits_] - base_;
  }

 private:
  unsigned stride_bits_;
  unsigned base_;
  const unsigned* halves_;
};

}  // namespace twinfold::detail::segmented
