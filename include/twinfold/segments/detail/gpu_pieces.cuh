// A block for each piece. A first kernel searches the offsets for where the tiles begin, unless the
// input is so small that a launch costs more than each block counting for itself.
#pragma once
#include "twinfold/core/detail/stream.cuh"
#include "twinfold/segments/detail/block.cuh"
#include "twinfold/segments/detail/pieces.hpp"

namespace twinfold::detail::segmented {

inline constexpr index_t most_counted_segments = 8192;

/// A tiling whose `firsts` are filled in on a stream, and words of scratch that go with it.
class gpu_pieces {
 public:
  struct options {
    /// Up to this many tiles, `firsts` may be left null, and the scratch then has any contents.
    index_t most_counting_tiles = 0;
    std::size_t zeroed_words = 0;
  };

  gpu_pieces(const tiling& shape, options wanted, cudaStream_t stream);

  const tiling& tiles() const { return tiles_; }
  bool is_searched() const { return tiles_.firsts != nullptr; }
  word* zeroed() const { return memory_.as<word>(); }

 private:
  tiling tiles_;
  gpu::stream_memory memory_;
};

/// How the blocks of a kernel start.
enum class blocks_start { in_turn, together };

/// `together` lets the grid wait for itself, and takes no more blocks than multiprocessors.
void launch_erased(const void* kernel, dim3 blocks, blocks_start start, cudaStream_t stream,
                   void** arguments);

template <class... Parameters>
void launch_blocks(void (*kernel)(Parameters...), index_t blocks, blocks_start start,
                   cudaStream_t stream, std::type_identity_t<Parameters>... arguments) {
  void* addresses[] = {&arguments...};
  launch_erased(reinterpret_cast<const void*>(kernel), static_cast<unsigned>(blocks), start, stream,
                addresses);
}

/// All threads of the block must call.
__device__ inline piece piece_of_block(const tiling& tiles) {
  if (tiles.firsts != nullptr) return tiles[blockIdx.x];

  __shared__ unsigned counts_by_warp[warps];
  const index_t tile = blockIdx.x;
  unsigned counts = 0;  // Of the segments that start by this tile's start, and by the next one's.
#pragma unroll 4
  for (unsigned segment = 1 + threadIdx.x; segment < tiles.segments(); segment += block_size) {
    const index_t start = tiles.start_of(segment);
    counts += (start <= tile << tiles.tile_bits ? 1 : 0) +
              (start <= (tile + 1) << tiles.tile_bits ? 0x10000 : 0);
  }
  counts = sum_lanes(counts);
  if (lane() == 0) counts_by_warp[warp()] = counts;
  __syncthreads();
  counts = 0;
  for (const unsigned each : counts_by_warp) counts += each;
  return tiles.own_piece(tile, tile == 0 ? 0 : counts & 0xFFFF,
                         tile + 1 == gridDim.x ? tiles.segments() : counts >> 16);
}

/// The starts of a piece's segments, from its base. Only their lower halves are read, which is
/// enough for those that start in the tile, and makes one loop do for offsets of both widths.
class near_starts {
 public:
  __device__ near_starts(const tiling& tiles, const piece& part)
      : stride_bits_(tiles.offsets.is_wide() ? 1 : 0),
        base_(static_cast<unsigned>(part.base)),
        halves_(static_cast<const unsigned*>(tiles.offsets.data()) + (part.first << stride_bits_)) {}

  __device__ unsigned operator[](unsigned index) const {
    return halves_[index << stride_bits_] - base_;
  }

 private:
  unsigned stride_bits_;
  unsigned base_;
  const unsigned* halves_;
};

}  // namespace twinfold::detail::segmented
