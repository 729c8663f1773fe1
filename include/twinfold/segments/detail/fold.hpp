// What the reduce and scan of both devices share: the operation, and the shape of its order.
//
// A fold names three types and three steps:
//
//     total widen(item)        total combine(total, total)        result finish(total, count)
//
// `any_order` says that the bracketing cannot change the result. Otherwise it is this one, in which
// all cuts are at fixed positions and a segment takes the part of each that it covers:
//
//   - a strip of items is folded from left to right;
//   - 32 strips make a span, 8 spans a tile, 32 tiles a node, 32 nodes a larger node, and so on;
//   - neighbours on one level are combined in pairs from the right, as a warp's scan does it;
//   - a node's total is (all its parts but the last) + (the last);
//   - the total up to an item is ((nodes before, largest first) + (spans + strips)) + (its strip).
#pragma once
#include <cstddef>

#include "twinfold/core/detail/bits.hpp"
#include "twinfold/segments/detail/row_source.hpp"

namespace twinfold::detail::segmented {

inline constexpr unsigned fan_bits = 5;
inline constexpr unsigned fan = 1 << fan_bits;
inline constexpr unsigned spans_per_tile = 8;
inline constexpr unsigned node_levels = 6;

/// A strip is at most 64 bytes for numbers, so that a tile fits shared memory many times over.
template <class Total>
struct fold_shape {
  static constexpr unsigned strip_bits = sizeof(Total) == 4    ? 4
                                         : sizeof(Total) == 8  ? 3
                                         : sizeof(Total) <= 32 ? 2
                                                               : 0;
  static constexpr unsigned strip = 1 << strip_bits;
  static constexpr unsigned tile_bits = strip_bits + fan_bits + 3;
  static constexpr unsigned tile = 1 << tile_bits;
  static constexpr unsigned chunk_bits = 13;
};

/// Where a level begins in an array of the totals of all tiles, and then of all whole nodes.
TWINFOLD_HOST_DEVICE constexpr index_t level_start(index_t tiles, unsigned level) {
  index_t start = 0;
  for (; level > 0; --level, tiles >>= fan_bits) start += tiles;
  return start;
}

/// A user's operation as a fold.
template <class T, class Operation>
struct plain_fold {
  using item = T;
  using total = T;
  using result = T;
  static constexpr bool any_order = false;

  TWINFOLD_HOST_DEVICE T widen(const T& value) const { return value; }
  TWINFOLD_HOST_DEVICE T combine(const T& a, const T& b) const { return operation(a, b); }
  TWINFOLD_HOST_DEVICE T finish(const T& value, index_t /*count*/) const { return value; }

  Operation operation;
};

/// The total of no items or of some, for operations that have no identity.
template <class T>
struct maybe {
  T value{};
  bool exists = false;
};

template <class Fold, class T>
TWINFOLD_HOST_DEVICE T after(const Fold& fold, const maybe<T>& before, const T& value) {
  return before.exists ? fold.combine(before.value, value) : value;
}

template <class Fold, class T>
TWINFOLD_HOST_DEVICE maybe<T> after(const Fold& fold, const maybe<T>& before,
                                    const maybe<T>& next) {
  return next.exists ? maybe<T>{after(fold, before, next.value), true} : before;
}

/// An item's result in a scan, from the total before its strip and those in it without and with it.
template <class Fold, class T>
TWINFOLD_HOST_DEVICE T scan_result(const Fold& fold, const maybe<T>& initial,
                                   const maybe<T>& before, const maybe<T>& without, const T& with) {
  return fold.finish(initial.exists ? after(fold, initial, after(fold, before, without)).value
                                    : after(fold, before, with),
                     1);
}

template <class Fold>
struct reduce_call {
  Fold fold;
  matrix_view<const typename Fold::item> values;  ///< `rows` counts the items, gathered or not.
  index_view offsets;
  typename Fold::result* results;
  typename Fold::result if_empty;
  row_source<typename Fold::item> source = {};
};

/// A scan's items, totals and results are of one type.
template <class Fold>
struct scan_call {
  Fold fold;
  matrix_view<const typename Fold::item> values;
  index_view offsets;
  typename Fold::result* results;
  maybe<typename Fold::total> initial;  ///< Exists for an exclusive scan.
};

}  // namespace twinfold::detail::segmented
