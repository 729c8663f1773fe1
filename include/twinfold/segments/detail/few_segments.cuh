// Reduce and scan for inputs so small that launches are the cost. A block for each segment needs no
// search, no scratch and nothing from another block, and keeps the brackets of fold.hpp. A long
// segment is walked a tile at a time by one block, which is what limits the size of the input.
#pragma once
#include "twinfold/segments/detail/block.cuh"

namespace twinfold::detail::segmented {

template <class Total>
bool has_few_segments(index_view offsets, std::size_t items) {
  constexpr std::size_t most_segments = 2048;
  constexpr std::size_t most_tiles = 2 * fan;  // So that there is at most one node before a tile.
  constexpr std::size_t longest_mean = fold_shape<Total>::tile;
  const std::size_t segments = offsets.size() - 1;
  return segments <= most_segments && items <= lesser(most_tiles, segments) * longest_mean;
}

/// The items of the block's segment, held to those that there are.
struct item_range {
  __device__ item_range(index_view offsets, std::size_t items)
      : begin(static_cast<int>(clamped(load(offsets, blockIdx.x), 0, items))),
        end(static_cast<int>(clamped(load(offsets, blockIdx.x + 1), begin, items))) {}

  int begin, end;
};

/// What a segment has of one strip.
template <class Fold>
struct strip_part {
  static constexpr int strip = fold_shape<typename Fold::total>::strip;
  static constexpr int packet_size = greater(strip / 4, 1);

  __device__ strip_part(const typename Fold::item* values, int tile_start, item_range range)
      : start(tile_start + threadIdx.x * strip),
        begin(range.begin - start),
        end(range.end - start) {
    if (is_empty()) return;
    using packet_type = packet<typename Fold::item, packet_size>;
#pragma unroll
    for (int first = 0; first < strip; first += packet_size) {
      packet_type& own = packets[first / packet_size];
      if (has(first) && has(first + packet_size - 1) && packet_type::can_start_at(values)) {
        own = *reinterpret_cast<const packet_type*>(values + start + first);
        continue;
      }
#pragma unroll
      for (int i = 0; i < packet_size; ++i)
        if (has(first + i)) own[i] = values[start + first + i];
    }
  }

  __device__ bool is_empty() const { return begin >= strip || end <= 0; }
  __device__ bool has(int index) const { return index >= begin && index < end; }

  /// Calls visit(item, the total before it, the total with it), and returns the last total.
  __device__ auto fold_with(const Fold& fold, auto&& visit) {
    maybe<typename Fold::total> sum;
    if (is_empty()) return sum.value;
    const unsigned wanted = ~bits_below(greater(begin, 0)) & bits_below(lesser(end, strip));
#pragma unroll
    for (int i = 0; i < strip; ++i) {
      if ((wanted >> i & 1) == 0) continue;
      auto& item = packets[i / packet_size][i % packet_size];
      sum.exists = i > 0 && i > begin;
      const auto next = after(fold, sum, fold.widen(item));
      visit(item, sum, next);
      sum.value = next;
    }
    return sum.value;
  }

  int start, begin, end;
  packet<typename Fold::item, packet_size> packets[strip / packet_size];
};

/// The total of a segment's earlier tiles. Each warp keeps it, with a tile's total in each lane.
template <class Fold>
class earlier_tiles {
 public:
  using total = typename Fold::total;

  __device__ explicit earlier_tiles(unsigned first_tile) : first_lane_(first_tile % fan) {}

  __device__ maybe<total> so_far(const Fold& fold) const { return after(fold, node_, tiles_); }

  __device__ void add(const Fold& fold, unsigned tile, const total& whole) {
    const unsigned own_lane = tile % fan;
    if (own_lane == fan - 1) {
      node_ = {after(fold, tiles_, whole), true};
      tiles_.exists = false;
      first_lane_ = 0;
      return;
    }
    if (lane() == own_lane) in_lane_ = whole;
    const total through = scan_lanes(fold, in_lane_, lane() <= own_lane ? first_lane_ : lane());
    tiles_ = {from_lane(through, own_lane), true};
  }

 private:
  unsigned first_lane_;
  total in_lane_{};
  maybe<total> node_;
  maybe<total> tiles_;
};

/// Calls use(strip_part, the total before it, its own total) for each strip that the range touches.
template <class Fold>
__device__ void walk_segment(const Fold& fold, const typename Fold::item* values, item_range range,
                             auto&& use) {
  using total = typename Fold::total;
  using shape = fold_shape<total>;
  constexpr int span = shape::strip * fan;
  __shared__ raw_array<total, 2 * warps> span_totals;  // Twice, to need one barrier for each tile.
  const int first_tile = range.begin >> shape::tile_bits;
  earlier_tiles<Fold> earlier(first_tile);
  for (int tile = first_tile;; ++tile) {
    const int start = tile << shape::tile_bits;
    const int first_span = greater(range.begin - start, 0) / span;
    const int first_strip = greater<int>(range.begin - start - warp() * span, 0) / shape::strip;
    const bool is_last = range.end <= start + int{shape::tile};
    const bool has_items = warp() >= first_span && range.end > start + warp() * span;
    strip_part<Fold> part(values, start, range);
    const total own = part.fold_with(fold, [](auto...) {});
    const total strips =
        has_items ? scan_lanes(fold, own, part.is_empty() ? lane() : first_strip) : own;
    total* const spans_of_tile = span_totals.data() + tile % 2 * warps;
    if (lane() == warp_size - 1) spans_of_tile[warp()] = strips;
    __syncthreads();
    if (is_last && !has_items) return;
    const bool is_wanted = lane() >= first_span && lane() < (is_last ? warp() : warps);
    const total spans = scan_lanes<warps>(fold, is_wanted ? spans_of_tile[lane()] : own,
                                          is_wanted ? first_span : lane());
    const maybe<total> in_spans{from_lane(spans, warp() - 1), warp() > first_span};
    const maybe<total> in_strips{from_below(strips, 1), lane() > first_strip};
    if (!part.is_empty())
      use(part, after(fold, earlier.so_far(fold), after(fold, in_spans, in_strips)), own);
    if (is_last) return;
    earlier.add(fold, tile, from_lane(spans, warps - 1));
  }
}

template <class Fold>
__global__ void __launch_bounds__(block_size, resident_blocks<typename Fold::total>)
    reduce_few_segments(const __grid_constant__ reduce_call<Fold> call) {
  const item_range range(call.offsets, call.values.rows);
  if (range.begin == range.end) {
    if (threadIdx.x == 0) call.results[blockIdx.x] = call.if_empty;
    return;
  }
  walk_segment(call.fold, call.values.data, range,
               [&](const auto& part, const auto& before, const auto& own) {
                 if (part.end <= part.strip)
                   call.results[blockIdx.x] =
                       call.fold.finish(after(call.fold, before, own), range.end - range.begin);
               });
}

template <class Fold>
__global__ void __launch_bounds__(block_size, resident_blocks<typename Fold::total>)
    scan_few_segments(const __grid_constant__ scan_call<Fold> call) {
  const item_range range(call.offsets, call.values.rows);
  if (range.begin == range.end) return;
  walk_segment(
      call.fold, call.values.data, range, [&](auto& part, const auto& before, const auto&) {
        const auto scan_from = [&](const maybe<typename Fold::total>& initial) {
          part.fold_with(call.fold, [&](auto& item, const auto& without, const auto& with) {
            item = scan_result(call.fold, initial, before, without, with);
          });
        };
        // Two copies, each without the other's steps.
        call.initial.exists ? scan_from({call.initial.value, true}) : scan_from({});
#pragma unroll
        for (int i = 0; i < part.strip / part.packet_size; ++i)
          part.packets[i].store(call.results, part.start + i * part.packet_size, range.begin,
                                range.end);
      });
}

}  // namespace twinfold::detail::segmented
