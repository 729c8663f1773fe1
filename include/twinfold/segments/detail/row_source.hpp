#pragma once
#include "twinfold/segments/detail/indices.hpp"

namespace twinfold::detail::segmented {

/// Which row of the values each item is, and what it is multiplied by.
template <class Item>
struct row_source {
  TWINFOLD_HOST_DEVICE bool has_indices() const { return indices.data() != nullptr; }
  TWINFOLD_HOST_DEVICE bool is_plain() const { return !has_indices() && weights == nullptr; }

  /// Whatever the indices hold, it is one of the rows.
  TWINFOLD_HOST_DEVICE std::size_t row_of(index_t item) const {
    return has_indices() ? lesser<std::size_t>(load(indices, item), last_row) : item;
  }

  index_view indices;
  std::size_t last_row = 0;
  const Item* weights = nullptr;
  std::size_t weights_per_item = 1;
  std::size_t columns_per_weight = 1;
};

/// Only the library's own folds are given indices, so a user's compiles no code for them.
template <class Fold>
concept takes_indices = requires(const Fold& fold) {
  fold.identity();
};

template <class Fold>
concept takes_weights = requires(const Fold& fold, typename Fold::item item) {
  fold.product(item, item);
};

/// An item as a total, times its weight if it has one.
template <class Fold, class Item>
TWINFOLD_HOST_DEVICE typename Fold::total term_of(const Fold& fold, Item item, bool has_weight,
                                                  Item weight) {
  if constexpr (takes_weights<Fold>)
    return has_weight ? fold.product(item, weight) : fold.widen(item);
  else
    return fold.widen(item);
}

}  // namespace twinfold::detail::segmented
