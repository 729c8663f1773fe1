// A softmax within each segment. `offsets` is checked as expand.hpp describes.
//
// All other arrays are of one shape and one floating-point type, and the columns of rows are taken
// apart. The 16-bit types are worked on in float and rounded once. The exponential is the library's
// own, so both devices give the same bits.
#pragma once
#include "twinfold/segments/detail/calls.hpp"

namespace twinfold {

/// Sets results[i] to exp(values[i]) over the sum of that in its segment, without overflow. An item
/// of minus infinity gives 0. A segment gives NaNs if its max is infinite or a NaN.
template <class Values, class Results>
void segmented_softmax(const executor& on, const Values& values, index_view offsets,
                       Results&& results) {
  detail::segmented::softmax(on, detail::as_matrix(values), offsets, detail::as_matrix(results));
}

/// The gradient by a softmax's values, from its results and the gradient by those.
template <class Softmax, class Gradient, class Results>
void segmented_softmax_backward(const executor& on, const Softmax& softmax,
                                const Gradient& gradient, index_view offsets, Results&& results) {
  detail::segmented::softmax_backward(on, detail::as_matrix(softmax), detail::as_matrix(gradient),
                                      offsets, detail::as_matrix(results));
}

}  // namespace twinfold
