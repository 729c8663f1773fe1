// One result for each segment. `offsets` is checked as expand.hpp describes.
//
// Values and results are arrays, or matrix_views of one width, whose columns are reduced apart.
// Items are combined in their order, with brackets that depend only on their positions, so both
// devices and any number of threads give the same bits.
#pragma once
#include <optional>

#include "twinfold/segments/detail/calls.hpp"
#include "twinfold/segments/detail/cpu_fold.hpp"
#include "twinfold/segments/detail/row_fold.hpp"
#include "twinfold/segments/detail/user_code.hpp"
#include "twinfold/segments/gather.hpp"

namespace twinfold {

/// For integers and floats of 32 or 64 bits, and for float16 and bfloat16, which are summed in
/// float and rounded once. `any` and `all` also take bools and bytes. An empty segment gives
/// `if_empty`, or else the operation's identity.
///
/// Results have the values' type, except that
///   - a mean of integers is a double, `argmin` and `argmax` are int64_t, and `any` and `all` are
///     bools or bytes;
///   - a sum is widened if its results are twice as wide as its values and of the same kind, and so
///     is a mean of floats.
///
/// `values` may be `gathered`, and for a sum or a mean of floats `weighted`. That gives the bits of
/// writing those items out first, but that a product is made in the type in which it is summed.
template <class Values, class Results>
void segmented_reduce(const executor& on, const Values& values, index_view offsets,
                      Results&& results, reduction operation = reduction::sum,
                      std::optional<detail::element_of<Results>> if_empty = {}) {
  using namespace detail::segmented;
  const auto items = detail::as_gathered(values);
  static_assert(number_or_flag<detail::element_of<decltype(items.values)>> &&
                    number_or_flag<detail::element_of<Results>>,
                "A twinfold::reduction needs numbers. For other types, pass an operation.");
  reduce(on, {items.values, items.indices, items.weights}, offsets, detail::as_matrix(results),
         operation, if_empty ? &*if_empty : nullptr);
}

inline namespace TWINFOLD_DETAIL_COMPILED_FOR {

/// With operation(a, b), which is associative and need be neither commutative nor have an identity.
/// Items are of any trivially copyable type that has a default constructor.
///
/// For the GPU, an item has at most 64 bytes, `operation` is trivially copyable and
/// TWINFOLD_HOST_DEVICE, and nvcc compiles the call.
template <class Values, class Results, detail::segmented::user_operation Operation>
void segmented_reduce(const executor& on, const Values& values, index_view offsets,
                      Results&& results, Operation operation,
                      const detail::element_of<Results>& if_empty) {
  using namespace detail::segmented;
  const auto items = detail::as_matrix(values);
  const auto totals = detail::as_matrix(results);
  const reduce_call<plain_fold<detail::element_of<const Values>, Operation>> call{
      {operation}, items, offsets, totals.data, if_empty};
  if (!check_reduce(on, {items}, offsets, totals)) return;
  if (on.is_gpu())
    items.width == 1 ? reduce_items_on_gpu(on.stream(), call)
                     : reduce_rows_on_gpu(on.stream(), call);
  else
    items.width == 1 ? reduce_items_on_cpu(on, call) : reduce_rows_on_cpu(on, call);
}

}  // namespace TWINFOLD_DETAIL_COMPILED_FOR
}  // namespace twinfold
