// Sizes are never turned into an offset each, which would double their traffic. One pass gives an
// offset to every bundle of 256, the bundles stand in for segments to cut the work into pieces, and
// a warp scans a bundle's sizes again where they are needed.
#pragma once
#include "twinfold/segments/detail/carry_tree.cuh"
#include "twinfold/segments/detail/owners.cuh"

namespace twinfold::detail::segmented {

inline constexpr unsigned sizes_per_lane = 8;
inline constexpr unsigned bundle_bits = 8;
inline constexpr unsigned bundle_size = 1 << bundle_bits;
inline constexpr unsigned bundles_per_block = 1 << (owner_chunk_bits - bundle_bits);
static_assert(bundle_size == sizes_per_lane * warp_size && bundles_per_block == warp_size);

/// Neighbouring sizes of a bundle, with zeros past the last.
struct lane_sizes {
  __device__ lane_sizes(index_view all, index_t bundle) {
    const std::size_t first = (bundle << bundle_bits) + lane() * sizes_per_lane;
    if (all.is_wide())
      read(static_cast<const word*>(all.data()), first, all.size());
    else
      read(static_cast<const unsigned*>(all.data()), first, all.size());
  }

  /// Where the first of them starts in its bundle. All threads of the warp must call.
  template <class Unsigned>
  __device__ Unsigned start() const {
    return scan_lanes(counting<Unsigned>{}, total<Unsigned>()) - total<Unsigned>();
  }

  template <class Unsigned>
  __device__ Unsigned total() const {
    Unsigned sum = 0;
#pragma unroll
    for (const word size : sizes) sum += static_cast<Unsigned>(size);
    return sum;
  }

  /// Marks them as `owner` and on, given where the bundle starts from the tile's base.
  template <class Unsigned>
  __device__ void mark(owner_marks& marks, unsigned owner, Unsigned from,
                       unsigned piece_end) const {
    using signed_type = std::make_signed_t<Unsigned>;
    from += start<Unsigned>();
    const auto place = [&] {
      return lesser<signed_type>(greater<signed_type>(from, 0), piece_end);
    };
    unsigned places[sizes_per_lane + 1] = {static_cast<unsigned>(place())};
#pragma unroll
    for (unsigned i = 0; i < sizes_per_lane; ++i) {
      from += static_cast<Unsigned>(sizes[i]);
      places[i + 1] = place();
    }
    marks.mark_neighbours(owner, places);
  }

  template <class Size>
  __device__ void read(const Size* all, std::size_t first, std::size_t count) {
    using several = packet<Size, sizes_per_lane>;
    several loaded;
    if (first + sizes_per_lane <= count && several::can_start_at(all)) {
      loaded = *reinterpret_cast<const several*>(all + first);
    } else {
#pragma unroll
      for (unsigned i = 0; i < sizes_per_lane; ++i)
        loaded[i] = first + i < count ? all[first + i] : 0;
    }
#pragma unroll
    for (unsigned i = 0; i < sizes_per_lane; ++i) sizes[i] = loaded[i];
  }

  word sizes[sizes_per_lane];
};

/// Sets offsets[0 .. 32], in shared memory, where there are no more bundles. This is a barrier.
__device__ inline void offset_few_bundles(index_view sizes, word* offsets) {
  const auto count = static_cast<unsigned>(divide_up(sizes.size(), bundle_size));
#pragma unroll 1
  for (unsigned bundle = warp(); bundle < count; bundle += warps) {
    const word total = sum_lanes(lane_sizes(sizes, bundle).total<word>());
    if (lane() == 0) offsets[bundle + 1] = total;
  }
  __syncthreads();
  if (warp() == 0) {
    offsets[lane() + 1] = scan_lanes(counting<word>{}, lane() < count ? offsets[lane() + 1] : 0);
    if (lane() == 0) offsets[0] = 0;
  }
  __syncthreads();
}

/// Segments given by their sizes. Marks as offset_marker does, and gives the piece's first segment.
struct size_marker {
  __device__ piece mark(owner_marks& marks) const {
    __shared__ word own_offsets[bundles_per_block + 1];
    marks.clear();
    const auto* offsets = static_cast<const word*>(tiles.offsets.data());
    piece part;
    if (offsets == nullptr) {
      offset_few_bundles(sizes, own_offsets);
      offsets = own_offsets;
      part = own_piece(own_offsets);
    } else {
      prefetch_segments(tiles, sizes.data(), (sizes.is_wide() ? 8 : 4) * bundle_size);
      part = piece_of_block(tiles);
      if (part.is_idle()) return part;
    }

    const auto last = static_cast<unsigned>(lesser(part.last(), tiles.segments() - 1) - part.first);
    for (unsigned bundle = warp(); bundle <= last; bundle += warps) {
      const word start = offsets[part.first + bundle];
      const word end = offsets[part.first + bundle + 1];
      const lane_sizes own(sizes, part.first + bundle);
      const unsigned owner = bundle * bundle_size + lane() * sizes_per_lane;
      // A bundle touches the tile, so unless it holds a giant, 32 bits do.
      if (end - start < 1 << 30)
        own.mark<unsigned>(marks, owner, start - part.base, part.end);
      else
        own.mark<word>(marks, owner, start - part.base, part.end);
    }
    __syncthreads();
    part.first <<= bundle_bits;
    return part;
  }

  /// Where there are few bundles, each warp counts those that start before the tile and its end.
  __device__ piece own_piece(const word* offsets) const {
    const index_t tile = blockIdx.x;
    const auto first_in = [&](index_t which) {
      const unsigned bundle = lane() + 1;
      return __popc(__ballot_sync(
          all_lanes, bundle < tiles.segments() && offsets[bundle] <= which << tiles.tile_bits));
    };
    return tiles.own_piece(tile, first_in(tile), first_in(tile + 1));
  }

  index_view sizes;
  tiling tiles;  ///< Of bundles. Where it has no offsets, each block adds up the sizes itself.
};

}  // namespace twinfold::detail::segmented
