// The built-in reduces of single items on the CPU, in the two passes of cpu_fold.hpp. Items that
// need a look-up, a product or widening are first written to a buffer of one tile, by a loop with no
// branches, which keeps many misses of the cache in flight.
#pragma once
#include "segments/cpu/tile_totals.hpp"

namespace twinfold::detail::segmented {

template <class Fold>
class tile_reader {
 public:
  using item = typename Fold::item;
  using total = typename Fold::total;

  /// The tile that starts at `base`, of which only the items from `begin` to `end` may be read.
  const total* read(const reduce_call<Fold>& call, index_t base, unsigned begin, unsigned end) {
    const item* values = call.values.data;
    if constexpr (std::is_same_v<item, total>)
      if (call.source.is_plain()) return values + base;
    const auto write_terms = [&, fold = call.fold](auto item_at) {
      if constexpr (takes_weights<Fold>) {
        if (const item* weights = call.source.weights) {
          for (index_t at = begin; at < end; ++at)
            terms_[at] = fold.product(item_at(base + at), weights[base + at]);
          return;
        }
      }
      for (index_t at = begin; at < end; ++at) terms_[at] = fold.widen(item_at(base + at));
    };
    if (!call.source.has_indices())
      write_terms([=](index_t at) { return values[at]; });
    else
      with_pointer(call.source.indices, [&](const auto* indices) {
        write_terms([=](index_t at) { return values[indices[at]]; });
      });
    return terms_.data();
  }

 private:
  std::array<total, fold_shape<total>::tile> terms_;
};

template <class Fold>
void reduce_number_items(const executor& on, const reduce_call<Fold>& call) {
  using total = typename Fold::total;
  using shape = fold_shape<total>;
  const tiling shaped(call.offsets, call.values.rows, shape::tile_bits, shape::chunk_bits);
  const cpu_pieces pieces(on, shaped, sizeof(total));
  const tiling& tiles = pieces.tiles();
  const auto carries = carries_of(call.fold, pieces, [&](index_t start, index_t stop) {
    const auto begin = static_cast<unsigned>(start % shape::tile);
    const auto end = static_cast<unsigned>(begin + stop - start);
    tile_reader<Fold> reader;
    return totals_for<Fold>(call.fold, reader.read(call, start - begin, begin, end)).tail(begin, end);
  });
  pieces.for_each([&](const piece& part) {
    if (part.count == 0) return;
    const unsigned stop = tiles.place_in(part, part.last());
    tile_reader<Fold> reader;
    totals_for<Fold> totals(call.fold, reader.read(call, part.base, part.begin, stop));
    totals.prepare(tiles, part, stop);
    const Fold fold = call.fold;
    index_t start = tiles.start_of(part.first);
    for (index_t segment = part.first; segment < part.last(); ++segment) {
      const index_t next = tiles.start_of(segment + 1);
      const auto end = static_cast<unsigned>(next - part.base);
      call.results[segment] =
          start == next ? call.if_empty
                        : fold.finish(start < part.base
                                          ? totals.head(carries[part.tile], end)
                                          : totals.whole(static_cast<unsigned>(start - part.base), end),
                                      next - start);
      start = next;
    }
  });
}

}  // namespace twinfold::detail::segmented
