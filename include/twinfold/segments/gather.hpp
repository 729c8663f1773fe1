// Items that segmented_reduce looks up and multiplies as it reads them, as in an embedding bag or a
// sparse matrix product. Nothing is copied: these views only refer to their arrays.
#pragma once
#include <optional>

#include "twinfold/core/view.hpp"

namespace twinfold {

/// Item i is values[indices[i]] * weights[i]. `gathered` and `weighted` make one.
template <class T>
struct gathered_view {
  matrix_view<const T> values;
  std::optional<index_view> indices;
  std::optional<matrix_view<const T>> weights;
};

namespace detail {

template <class Values>
gathered_view<element_of<const Values>> as_gathered(const Values& values) {
  return {as_matrix(values), {}, {}};
}

template <class T>
gathered_view<T> as_gathered(const gathered_view<T>& items) {
  return items;
}

}  // namespace detail

/// The items or rows of `values` that `indices` names. An index that is out of range is a
/// usage_error on a checked executor, and otherwise reads some other row of `values`.
template <class Values>
gathered_view<detail::element_of<const Values>> gathered(const Values& values, index_view indices) {
  return {detail::as_matrix(values), indices, {}};
}

/// Each of `items`, which may be gathered, times its weight. Weights have the items' type.
/// With a matrix of k weights to a row, the columns form k equal groups, as attention heads do.
template <class Items, class Weights>
auto weighted(const Items& items, const Weights& weights) {
  auto product = detail::as_gathered(items);
  static_assert(std::is_same_v<decltype(product), decltype(detail::as_gathered(weights))>,
                "Weights have the type of the values.");
  product.weights = detail::as_gathered(weights).values;
  return product;
}

}  // namespace twinfold
