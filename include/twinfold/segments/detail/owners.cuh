// Finds the segment of every item of a piece. Each segment that has items writes its number where
// it starts, in shared memory, and each warp spreads the numbers to the right with ballots. A
// segment also writes at the start of every warp's span that it covers, so warps need nothing of
// each other.
#pragma once
#include "twinfold/segments/detail/gpu_pieces.cuh"

namespace twinfold::detail::segmented {

inline constexpr unsigned owner_tile_bits = 12;
inline constexpr unsigned owner_chunk_bits = 13;
inline constexpr unsigned items_per_thread = (1 << owner_tile_bits) / block_size;
inline constexpr unsigned items_per_warp = items_per_thread * warp_size;

/// Whether a search costs more, as a launch, than each block looking at all segments for itself.
inline bool is_small(const tiling& tiles) {
  return tiles.tiles() <= 1024 && tiles.segments() <= index_t{1} << tiles.chunk_bits;
}

/// Segment numbers from the piece's first, which has the 0 that they start as. Lives in shared
/// memory.
class owner_marks {
 public:
  __device__ void clear() {
    auto* wide = reinterpret_cast<uint4*>(marks_.data());
    wide[threadIdx.x] = wide[block_size + threadIdx.x] = {};
  }

  __device__ void mark(unsigned owner, unsigned begin, unsigned end) {
#pragma unroll 1
    for (unsigned at = begin; at < end; at = (at | (items_per_warp - 1)) + 1) marks_[at] = owner;
  }

  /// Marks `owner` and those after it, each from its place to the next. Few cover a span's start,
  /// so that takes one test for them all.
  template <unsigned Count>
  __device__ void mark_neighbours(unsigned owner, const unsigned (&places)[Count]) {
#pragma unroll
    for (unsigned i = 0; i + 1 < Count; ++i)
      if (places[i] < places[i + 1]) marks_[places[i]] = owner + i;
#pragma unroll 1
    for (unsigned at = (places[0] | (items_per_warp - 1)) + 1; at < places[Count - 1];
         at += items_per_warp) {
      unsigned covering = owner;
#pragma unroll
      for (unsigned i = 1; i + 1 < Count; ++i) covering += places[i] <= at ? 1 : 0;
      marks_[at] = covering;
    }
  }

  /// Where this thread's packets of `Count` items are. A warp's are side by side.
  template <unsigned Count>
  __device__ static unsigned place(unsigned index) {
    return warp() * items_per_warp + (index * warp_size + lane()) * Count;
  }

  /// The owners of this thread's packets. All threads of the warp must call.
  template <unsigned Count>
  __device__ void spread(unsigned (&owners)[items_per_thread / Count][Count]) {
    unsigned so_far = 0;
#pragma unroll
    for (unsigned index = 0; index < items_per_thread / Count; ++index) {
      const auto marks = packet_at<Count>(index);
      unsigned last = 0;
#pragma unroll
      for (unsigned i = 0; i < Count; ++i)
        owners[index][i] = last = greater<unsigned>(last, marks[i]);
      const unsigned marked = __ballot_sync(all_lanes, last != 0) & bits_below(lane());
      const unsigned nearest = from_lane(last, highest_bit(marked));
      const unsigned before = marked != 0 ? nearest : so_far;
#pragma unroll
      for (unsigned i = 0; i < Count; ++i) owners[index][i] = greater(owners[index][i], before);
      so_far = from_lane(owners[index][Count - 1], warp_size - 1);
    }
  }

  /// Makes every mark its item's owner, for the first `size` items. This is a barrier.
  __device__ void spread_in_place(unsigned size) {
    if (warp() * items_per_warp < size) {
      unsigned owners[items_per_thread / 4][4];
      spread(owners);
#pragma unroll
      for (unsigned index = 0; index < items_per_thread / 4; ++index) {
        packet<std::uint16_t, 4> narrow;
#pragma unroll
        for (unsigned i = 0; i < 4; ++i) narrow[i] = owners[index][i];
        packet_at<4>(index) = narrow;
      }
    }
    __syncthreads();
  }

  __device__ unsigned operator[](unsigned at) { return marks_[at]; }

 private:
  template <unsigned Count>
  __device__ packet<std::uint16_t, Count>& packet_at(unsigned index) {
    return reinterpret_cast<packet<std::uint16_t, Count>&>(marks_[place<Count>(index)]);
  }

  raw_array<std::uint16_t, 1 << owner_tile_bits> marks_;
};

/// Segments given by their offsets.
struct offset_marker {
  /// All threads of the block must call. The marks of a piece that is not idle are ready after it.
  __device__ piece mark(owner_marks& marks) const {
    marks.clear();
    prefetch_offsets(tiles);
    const piece part = tiles.firsts != nullptr ? piece_of_block(tiles) : count_for_piece();
    if (part.is_idle()) return part;
    const near_starts starts(tiles, part);
    const auto last = static_cast<unsigned>(lesser(part.last(), tiles.segments() - 1) - part.first);
#pragma unroll 2
    for (unsigned i = 1 + threadIdx.x; i <= last; i += block_size)
      marks.mark(i, starts[i], i == last ? part.end : lesser(starts[i + 1], part.end));
    __syncthreads();
    return part;
  }

  /// This is a barrier.
  __device__ piece count_for_piece() const {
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
    return tiles.own_piece(tile, counts & 0xFFFF, counts >> 16);
  }

  tiling tiles;  ///< Has no `firsts` where it is small.
};

template <class Visit>
__global__ void __launch_bounds__(block_size)
    visit_items(const __grid_constant__ offset_marker marker, const __grid_constant__ Visit visit) {
  __shared__ owner_marks marks;
  const piece part = marker.mark(marks);
  if (part.is_idle()) return;
  marks.spread_in_place(part.end);
#pragma unroll 4
  for (unsigned at = part.begin + threadIdx.x; at < part.end; at += block_size) {
    const index_t segment = part.first + marks[at];
    const index_t index = part.base + at;
    visit(segment, index - marker.tiles.start_of(segment), index);
  }
}

/// Calls launch(marker) with the offsets made ready on the stream.
void with_offset_marker(index_view offsets, std::size_t items, unsigned tile_bits,
                        cudaStream_t stream, auto&& launch) {
  const tiling tiles(offsets, items, tile_bits, owner_chunk_bits);
  if (is_small(tiles)) return launch(offset_marker{tiles});
  launch(offset_marker{gpu_pieces(tiles, stream).tiles()});
}

template <class Visit>
void visit_items_on_gpu(cudaStream_t stream, index_view offsets, std::size_t items,
                        const Visit& visit) {
  with_offset_marker(offsets, items, owner_tile_bits, stream, [&](const offset_marker& marker) {
    launch_blocks(visit_items<Visit>, marker.tiles.pieces(), stream, marker, visit);
  });
}

}  // namespace twinfold::detail::segmented
