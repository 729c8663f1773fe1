// Sizes are never turned into an offset each, which would double their traffic. One pass gives an
// offset to every bundle of 128, the bundles stand in for segments to cut the work into pieces, and
// a warp scans a bundle's sizes again where they are needed.
#pragma once
#include "twinfold/segments/detail/carry_tree.cuh"
#include "twinfold/segments/detail/owners.cuh"

namespace twinfold::detail::segmented {

inline constexpr unsigned sizes_per_lane = 4;
inline constexpr unsigned bundle_bits = 7;
inline constexpr unsigned bundle_size = 1 << bundle_bits;
inline constexpr unsigned bundles_per_block = 1 << (owner_chunk_bits - bundle_bits);
static_assert(bundle_size == sizes_per_lane * warp_size && bundles_per_block == 2 * warp_size);

/// Four neighbouring sizes of a bundle, with zeros past the last.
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
    const auto total = static_cast<Unsigned>(sizes[0] + sizes[1] + sizes[2] + sizes[3]);
    return scan_lanes(counting<Unsigned>{}, total) - total;
  }

  /// Marks the four as `owner` and on, given where the bundle starts from the tile's base.
  template <class Unsigned>
  __device__ void mark(owner_marks& marks, unsigned owner, Unsigned from,
                       unsigned piece_end) const {
    using signed_type = std::make_signed_t<Unsigned>;
    from += start<Unsigned>();
    const auto place = [&] {
      return lesser<signed_type>(greater<signed_type>(from, 0), piece_end);
    };
#pragma unroll
    for (unsigned i = 0; i < sizes_per_lane; ++i) {
      const unsigned begin = place();
      from += static_cast<Unsigned>(sizes[i]);
      marks.mark(owner + i, begin, place());
    }
  }

  template <class Size>
  __device__ void read(const Size* all, std::size_t first, std::size_t count) {
    using four = packet<Size, sizes_per_lane>;
    four loaded;
    if (first + sizes_per_lane <= count && four::can_start_at(all)) {
      loaded = *reinterpret_cast<const four*>(all + first);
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

/// Sets offsets[0 .. 64], in shared memory, for the bundles from `first` on. This is a barrier.
template <unsigned Batch>
__device__ void add_up_bundles(index_view sizes, index_t first, word* offsets) {
  const index_t left = static_cast<index_t>(divide_up(sizes.size(), bundle_size)) - first;
  const auto count = static_cast<unsigned>(lesser<index_t>(left, bundles_per_block));
#pragma unroll 1
  for (unsigned bundle = warp(); bundle < count; bundle += Batch * warps) {
    word totals[Batch] = {};
    const std::size_t start = ((first + bundle) << bundle_bits) + lane();
    const auto add_up = [&](const auto* all) {
#pragma unroll
      for (unsigned i = 0; i < Batch * sizes_per_lane; ++i) {
        const std::size_t at =
            start + i / sizes_per_lane * warps * bundle_size + i % sizes_per_lane * warp_size;
        totals[i / sizes_per_lane] += at < sizes.size() ? all[at] : 0;
      }
    };
    if (sizes.is_wide())
      add_up(static_cast<const word*>(sizes.data()));
    else
      add_up(static_cast<const unsigned*>(sizes.data()));
#pragma unroll
    for (unsigned i = 0; i < Batch; ++i) {
      const word total = sum_lanes(totals[i]);
      if (lane() == 0) offsets[bundle + i * warps + 1] = total;
    }
  }
  __syncthreads();
  if (warp() == 0) {
    const word even = 2 * lane() < count ? offsets[2 * lane() + 1] : 0;
    const word odd = 2 * lane() + 1 < count ? offsets[2 * lane() + 2] : 0;
    const word through = scan_lanes(counting<word>{}, even + odd);
    offsets[2 * lane() + 1] = through - odd;
    offsets[2 * lane() + 2] = through;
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
      add_up_bundles<1>(sizes, 0, own_offsets);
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
      const auto starts_by = [&](unsigned bundle) {
        return bundle < tiles.segments() && offsets[bundle] <= which << tiles.tile_bits;
      };
      return __popc(__ballot_sync(all_lanes, starts_by(lane() + 1))) +
             __popc(__ballot_sync(all_lanes, starts_by(lane() + 1 + warp_size)));
    };
    return tiles.own_piece(tile, first_in(tile), first_in(tile + 1));
  }

  index_view sizes;
  tiling tiles;  ///< Of bundles. Where it has no offsets, each block adds up the sizes itself.
};

}  // namespace twinfold::detail::segmented
