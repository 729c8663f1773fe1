// A piece_totals for the built-in reduces. Items that need a look-up, a product or widening are
// first written to a buffer, by a loop with no branches, which keeps many misses of the cache in
// flight.
#pragma once
#include "segments/cpu/float_totals.hpp"

namespace twinfold::detail::segmented {

/// A fold over items that have been widened already.
template <class Fold>
struct of_totals {
  using item = typename Fold::total;
  using total = typename Fold::total;
  static constexpr bool any_order = Fold::any_order;

  total widen(total value) const { return value; }
  total combine(total a, total b) const { return fold.combine(a, b); }

  Fold fold;
};

template <class Fold>
class tile_reader {
 public:
  using item = typename Fold::item;
  using total = typename Fold::total;

  /// The piece's tile, of which only the piece's own items and the tail may be read.
  const total* read(const reduce_call<Fold>& call, const piece& part) {
    const item* values = call.values.data;
    if constexpr (std::is_same_v<item, total>)
      if (call.source.is_plain()) return values + part.base;
    index_t begin = part.base + part.begin;
    const index_t end = part.base + (part.is_spare ? part.end : part.tile_size);
    if (call.source.has_indices()) {
      with_pointer(call.source.indices, [&](const auto* indices) {
        const auto look_up = [=](index_t at) { return values[indices[at]]; };
        const index_t stop = lesser<index_t>(end, call.values.rows - streams_ahead);
        const bool is_cached = call.source.last_row < cached_bytes / sizeof(item);
        for (; begin + batch <= stop; begin += batch) {
          __builtin_prefetch(indices + begin + streams_ahead, 0, into_l2);
          if (call.source.weights != nullptr)
            __builtin_prefetch(call.source.weights + begin + streams_ahead, 0, into_l2);
          for (index_t i = 0; i < batch && !is_cached; ++i)
            __builtin_prefetch(values + indices[begin + values_ahead + i], 0, into_l2);
          write_terms(call, begin, batch, look_up);
        }
      });
    }
    write_terms(call, begin, end - begin,
                [&](index_t at) { return values[call.source.row_of(at)]; });
    return terms_.data();
  }

 private:
  static constexpr std::size_t cached_bytes = 256 << 10;
  static constexpr index_t batch = 16;
  static constexpr index_t values_ahead = 128;
  /// The core's own prefetcher falls behind among so many misses.
  static constexpr index_t streams_ahead = 256;
  static constexpr int into_l2 = 2;

  void write_terms(const reduce_call<Fold>& call, index_t first, index_t count, auto item_at) {
    const Fold fold = call.fold;
    total* const terms = terms_.data() + first % fold_shape<total>::tile;
    if constexpr (takes_weights<Fold>) {
      if (const item* weights = call.source.weights) {
#pragma GCC unroll 4
        for (index_t i = 0; i < count; ++i)
          terms[i] = fold.product(item_at(first + i), weights[first + i]);
        return;
      }
    }
#pragma GCC unroll 4
    for (index_t i = 0; i < count; ++i) terms[i] = fold.widen(item_at(first + i));
  }

  std::array<total, fold_shape<total>::tile> terms_;
};

template <class Fold>
class number_totals {
 public:
  using total = typename Fold::total;

  number_totals(const reduce_call<Fold>& call, const tiling& tiles, const piece& part)
      : fold_{call.fold}, totals_(quickest(fold_, reader_.read(call, part), tiles, part)) {}

  open_total<total> head(unsigned end) { return totals_.head(end); }
  total whole(unsigned begin, unsigned end) { return totals_.whole(begin, end); }
  total tail(unsigned begin, unsigned end) { return totals_.tail(begin, end); }

 private:
  static auto quickest(const of_totals<Fold>& fold, const total* items, const tiling& tiles,
                       const piece& part) {
    if constexpr (!std::is_floating_point_v<total>)
      return piece_totals<of_totals<Fold>>(fold, items);
    else if constexpr (Fold::any_order)
      return float_extreme_totals<total>(items, fold.fold.is_max);
    else
      return float_sum_totals<total>(items, tiles, part);
  }

  of_totals<Fold> fold_;
  tile_reader<Fold> reader_;
  std::invoke_result_t<decltype(&quickest), of_totals<Fold>, total*, tiling, piece> totals_;
};

}  // namespace twinfold::detail::segmented
