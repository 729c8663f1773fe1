// A block for each piece, after a kernel that searches the offsets for where the tiles begin.
#pragma once
#include "twinfold/core/detail/stream.cuh"
#include "twinfold/core/half.hpp"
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

/// Reads past L1, which is then left to the values that are looked up.
template <class T>
__device__ T read_streamed(const T* from) {
  if constexpr (sizeof(T) == 4) {
    unsigned bits;
    asm("ld.global.nc.L1::no_allocate.b32 %0, [%1];" : "=r"(bits) : "l"(from));
    return same_bits<T>(bits);
  } else if constexpr (sizeof(T) == 8) {
    word bits;
    asm("ld.global.nc.L1::no_allocate.b64 %0, [%1];" : "=l"(bits) : "l"(from));
    return same_bits<T>(bits);
  } else {
    return *from;
  }
}

/// The rows of the items base + place(i), whose indices are all asked for at once.
template <class Item, unsigned Batch>
__device__ void find_rows(const row_source<Item>& source, index_t base, auto&& place,
                          std::size_t (&rows)[Batch], auto&& read) {
  const auto look_up = [&](const auto* indices) {
#pragma unroll
    for (unsigned i = 0; i < Batch; ++i) rows[i] = read(indices + place(i));
#pragma unroll
    for (unsigned i = 0; i < Batch; ++i) rows[i] = lesser(rows[i], source.last_row);
  };
  if (!source.has_indices()) {
#pragma unroll
    for (unsigned i = 0; i < Batch; ++i) rows[i] = base + place(i);
  } else if (source.indices.is_wide()) {
    look_up(static_cast<const word*>(source.indices.data()) + base);
  } else {
    look_up(static_cast<const unsigned*>(source.indices.data()) + base);
  }
}

/// The starts of a piece's segments, from its base. Only their lower halves are read, which is
/// enough for those that start in the tile, and makes one loop do for offsets of both widths.
class near_starts {
 public:
  __device__ near_starts(const tiling& tiles, const piece& part)
      : stride_(tiles.offsets.is_wide() ? 8 : 4),
        base_(static_cast<unsigned>(part.base)),
        bytes_(static_cast<const char*>(tiles.offsets.data()) + part.first * stride_) {
    asm("" : "+l"(bytes_), "+r"(stride_));  // Or the compiler works both out again for each load.
  }

  __device__ unsigned operator[](unsigned index) const {
    return __ldg(reinterpret_cast<const unsigned*>(bytes_ + word{index} * stride_)) - base_;
  }

 private:
  unsigned stride_;
  unsigned base_;
  const char* bytes_;
};

}  // namespace twinfold::detail::segmented
