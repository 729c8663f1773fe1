// A block's share of a reduce or a scan. The tile is copied to shared memory while its offsets are
// turned into head flags; then each thread folds a strip, and the strips' totals are scanned.
#pragma once
#include <cuda_pipeline_primitives.h>

#include "twinfold/segments/detail/carry_tree.cuh"
#include "twinfold/segments/detail/gpu_pieces.cuh"

namespace twinfold::detail::segmented {

template <class Fold>
class fold_tile {
 public:
  using item = typename Fold::item;
  using total = typename Fold::total;
  using shape = fold_shape<total>;

  static_assert(sizeof(total) <= 64, "On the GPU, an item of a fold may have 64 bytes at most.");

  static constexpr unsigned packet_size = greater(shape::strip / 4, 1u);
  static constexpr unsigned strip_packets = shape::strip / packet_size;
  using packet_type = packet<total, packet_size>;

  struct storage {
    raw_array<packet_type, block_size * strip_packets> packets;
    raw_array<std::uint8_t, shape::tile> heads;
    raw_array<total, warps> span_totals;
    bool span_has_head[warps];
  };

  /// All threads of a block that is not idle must call, as for each step after it.
  template <class Call, bool Gathers = false>
  __device__ fold_tile(const Call& call, const tiling& tiles, const carry_tree<total>& tree,
                       storage& shared, std::bool_constant<Gathers> = {})
      : fold_(call.fold), tree_(tree), shared_(shared) {
    const index_t base = tiles.tile_of(blockIdx.x) << shape::tile_bits;
    const auto size = static_cast<unsigned>(lesser<index_t>(tiles.items - base, shape::tile));
    const index_t later = base + tiles.ahead * shape::tile;
    if constexpr (Gathers)
      gather(call, base, size);
    else
      start_copy(call.values.data + base, size);
    own_heads() = {};
    if constexpr (!Gathers) prefetch_items(call.values.data, later, shape::tile, tiles.items);
    prefetch_offsets(tiles);
    part = piece_of_block(tiles);
    mark_heads(tiles);
    __pipeline_wait_prior(0);
    __syncthreads();
    read_heads();
  }

  /// A strip's packets are turned about, so that neither a thread for each strip nor a thread for
  /// each packet meets another in a bank.
  __device__ packet_type& packet_at(unsigned index) const {
    return shared_.packets[index ^ (index / 8 % strip_packets)];
  }
  __device__ total& operator[](unsigned index) const {
    const unsigned turn = index / (8 * packet_size) % strip_packets * packet_size;
    return reinterpret_cast<total*>(shared_.packets.data())[index ^ turn];
  }

  /// Calls step(index, item) for each item of this thread's strip, and keeps what it does to them
  /// if `Writes`.
  template <bool Writes, class Step>
  __device__ void walk_strip(Step&& step) const {
#pragma unroll
    for (unsigned p = 0; p < strip_packets; ++p) {
      packet_type& kept = packet_at(threadIdx.x * strip_packets + p);
      packet_type items = kept;
#pragma unroll
      for (unsigned i = 0; i < packet_size; ++i) step(p * packet_size + i, items[i]);
      if constexpr (Writes) kept = items;
    }
  }

  __device__ bool is_head(unsigned index) const { return (heads >> index & 1) != 0; }

  /// Takes in item `index` of the strip.
  __device__ void add(total& sum, unsigned index, const total& value) const {
    sum = index == 0 || is_head(index) ? value : fold_.combine(sum, value);
  }

  struct strip_carry {
    maybe<total> in_tile;  ///< Earlier strips' part of the segment that runs into this one.
    bool began_earlier;    ///< No head precedes the strip.
  };

  /// Takes the total of the last segment in each strip, and publishes the tile's.
  __device__ strip_carry scan_strips(const total& tail) const {
    const unsigned strips_with_head = __ballot_sync(all_lanes, heads != 0);
    const total strips = scan_lanes(fold_, tail, last_head(strips_with_head));
    if (lane() == warp_size - 1) {
      shared_.span_totals[warp()] = strips;
      shared_.span_has_head[warp()] = strips_with_head != 0;
    }
    __syncthreads();
    const unsigned spans_with_head =
        __ballot_sync(all_lanes, lane() >= warps || shared_.span_has_head[lane() % warps]);
    const total spans =
        scan_lanes<warps>(fold_, shared_.span_totals[lane() % warps], last_head(spans_with_head));
    if (threadIdx.x == warps - 1 && !part.is_spare) tree_.publish(tile(), spans);

    const bool began_before_span = (strips_with_head & bits_below(lane())) == 0;
    const maybe<total> in_spans{from_lane(spans, warp() - 1), began_before_span && warp() > 0};
    const maybe<total> in_strips{from_below(strips, 1), lane() > 0};
    return {after(fold_, in_spans, in_strips),
            began_before_span && (spans_with_head & bits_below(warp())) == 0};
  }

  __device__ maybe<total> look_back(bool needs_answer) const {
    if (part.is_spare) {
      __syncthreads();
      return {};
    }
    const index_t first_tile = clamped(first_start >> shape::tile_bits, 0, part.tile);
    return tree_.look_back(fold_, {.tile = tile(),
                                   .first_tile = static_cast<unsigned>(first_tile),
                                   .passes_through = part.count == 0,
                                   .needs_answer = needs_answer});
  }

  /// Whether the first segment began in an earlier tile.
  __device__ bool is_entered() const { return first_start < part.base; }

  piece part;
  index_t first_start;
  unsigned heads;  ///< A bit for each item of the strip that begins a segment.

 private:
  using head_bytes =
      std::conditional_t<shape::strip == 1, packet<std::uint8_t, 1>, packet<unsigned, packet_size>>;

  __device__ unsigned tile() const { return static_cast<unsigned>(part.tile); }
  __device__ head_bytes& own_heads() const {
    return reinterpret_cast<head_bytes*>(shared_.heads.data())[threadIdx.x];
  }
  __device__ static unsigned last_head(unsigned lanes) {
    return highest_bit((lanes | 1) & ~bits_above(lane()));
  }

  /// Needs only the tile's number, so the loads are under way before the offsets are looked at.
  __device__ void start_copy(const item* values, unsigned size) const {
    if constexpr (std::is_same_v<item, total> && packet_size > 1) {
      if (size == shape::tile && packet_type::can_start_at(values)) {
#pragma unroll
        for (unsigned p = 0; p < strip_packets; ++p) {
          const unsigned index = p * block_size + threadIdx.x;
          __pipeline_memcpy_async(&packet_at(index), values + index * packet_size, 16);
        }
        __pipeline_commit();
        return;
      }
    }
    if (size == 0) return;
    item loaded[shape::strip];
#pragma unroll
    for (unsigned i = 0; i < shape::strip; ++i)
      loaded[i] = values[lesser(i * block_size + threadIdx.x, size - 1)];
#pragma unroll
    for (unsigned i = 0; i < shape::strip; ++i)
      (*this)[i * block_size + threadIdx.x] = fold_.widen(loaded[i]);
  }

  /// Takes the place of start_copy for items with indices or weights.
  __device__ void gather(const reduce_call<Fold>& call, index_t base, unsigned size) const {
    if (size == 0) return;
    const row_source<item>& source = call.source;
    const bool has_weights = takes_weights<Fold> && source.weights != nullptr;
    const auto place = [&](unsigned i) { return lesser(i * block_size + threadIdx.x, size - 1); };
    item loaded[shape::strip], weights[shape::strip] = {};
    if (has_weights) {
#pragma unroll
      for (unsigned i = 0; i < shape::strip; ++i)
        weights[i] = read_streamed(source.weights + base + place(i));
    }
    std::size_t rows[shape::strip];
    find_rows(source, base, place, rows, [](const auto* index) { return read_streamed(index); });
#pragma unroll
    for (unsigned i = 0; i < shape::strip; ++i) loaded[i] = call.values.data[rows[i]];
#pragma unroll
    for (unsigned i = 0; i < shape::strip; ++i)
      (*this)[i * block_size + threadIdx.x] = term_of(fold_, loaded[i], has_weights, weights[i]);
  }

  __device__ void mark_heads(const tiling& tiles) {
    first_start = tiles.start_of(part.first);
    const near_starts starts(tiles, part);
    // An empty segment starts where the next does, so its mark does no harm.
    constexpr unsigned batch = 4;
    const unsigned last = part.has_no_items() ? 0 : part.count;
#pragma unroll 1
    for (unsigned i = threadIdx.x + (is_entered() ? 1 : 0); i <= last; i += batch * block_size) {
      unsigned found[batch];
#pragma unroll
      for (unsigned j = 0; j < batch; ++j)
        found[j] = i + j * block_size <= last ? starts[i + j * block_size] : ~0u;
#pragma unroll
      for (const unsigned start : found)
        if (start < part.tile_size) shared_.heads[start] = 1;
    }
    // A crowded tile's own piece skips to the open segment, since it must publish that.
    if (threadIdx.x == 0 && part.last() < part.open) {
      const unsigned start = tiles.place_in(part, part.open);
      if (start > part.end && start < part.tile_size) shared_.heads[start] = 1;
    }
  }

  __device__ void read_heads() {
    const head_bytes bytes = own_heads();
    heads = threadIdx.x == 0 && !is_entered() ? 1 : 0;
#pragma unroll
    for (unsigned i = 0; i < packet_size; ++i) heads |= (bytes[i] * 0x0102'0408u >> 24) << (4 * i);
    // Places past the end are heads too, so that the operation never sees what they hold.
    const int left = static_cast<int>(part.tile_size - threadIdx.x * shape::strip);
    if (left < static_cast<int>(shape::strip)) heads |= ~bits_below(greater(left, 0));
  }

  const Fold& fold_;
  const carry_tree<total>& tree_;
  storage& shared_;
};

}  // namespace twinfold::detail::segmented
