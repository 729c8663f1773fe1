// Items whose segments are named by unsorted ids, as in a graph's list of edges.
//
// There are at most 2^32 segments. An id that is out of range is a usage_error on a checked
// executor, thrown before any write. Unchecked, it gives wrong results and no stray access.
#pragma once
#include <optional>

#include "twinfold/segments/detail/calls.hpp"

namespace twinfold {

/// A stable sort by id: `order` lists the items of segment 0, then of segment 1, and so on, and
/// `offsets`, which is one longer than there are segments, says where each segment starts in it.
/// The ids {2, 0, 2} in three segments give the order {1, 0, 2} and the offsets {0, 1, 1, 3}.
void sort_by_segment(const executor& on, index_view index, mutable_index_view order,
                     mutable_index_view offsets);

/// Sets results[s] to the sum, mean, min or max of the items or rows whose id in `index` is s.
/// Types and `if_empty` are those of segmented_reduce, but a sum cannot be widened.
///
/// The bits depend on neither the device nor the threads. A segment's items are taken in their
/// order. Single items are summed in runs of 256, whose totals are summed likewise; rows as
/// segmented_reduce sums them once they are sorted.
template <class Values, class Results>
void scatter_reduce(const executor& on, const Values& values, index_view index, Results&& results,
                    reduction operation = reduction::sum,
                    std::optional<detail::element_of<Results>> if_empty = {}) {
  static_assert(detail::segmented::any_number<detail::element_of<const Values>>,
                "scatter_reduce needs numbers.");
  detail::segmented::scatter_reduce(on, detail::as_matrix(values), index,
                                    detail::as_matrix(results), operation,
                                    if_empty ? &*if_empty : nullptr);
}

}  // namespace twinfold
