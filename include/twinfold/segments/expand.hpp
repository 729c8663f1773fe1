// From segments to their items.
//
// Sizes are never negative. Offsets are one more than the segments: they start at 0, never decrease
// and end at the number of items. Every call throws usage_error, before it writes, for arrays whose
// lengths do not fit or that overlap, and on a checked executor for wrong sizes or offsets too.
// Unchecked, those give wrong results, but nothing outside the arrays is read or written.
#pragma once
#include "twinfold/segments/detail/calls.hpp"

namespace twinfold {

/// The sum of `sizes`, to make an output with. Always checks them, and so waits for the GPU.
std::size_t total_size(const executor& on, index_view sizes);

/// Sizes {2, 0, 3} give the offsets {0, 2, 2, 5}, whose type must hold the total.
void offsets_from_sizes(const executor& on, index_view sizes, mutable_index_view offsets);

/// Each item's segment: sizes {2, 0, 3} give {0, 0, 2, 2, 2}. The sizes add up to ids.size().
void segment_ids(const executor& on, index_view sizes, mutable_index_view ids);

/// The same from offsets, which end at ids.size().
void segment_ids_from_offsets(const executor& on, index_view offsets, mutable_index_view ids);

/// Writes each of `values` as many times as its count says. Both are arrays of one trivially
/// copyable type, or matrix_views of one width, whose rows are repeated.
template <class Values, class Repeated>
void repeat(const executor& on, const Values& values, index_view counts, Repeated&& repeated) {
  using item = detail::element_of<const Values>;
  static_assert(std::is_trivially_copyable_v<item>, "repeat needs a trivially copyable type.");
  static_assert(std::is_same_v<item, detail::element_of<Repeated>>,
                "repeat needs values and an output of one type.");
  detail::segmented::repeat(on, detail::as_matrix(values), counts, detail::as_matrix(repeated));
}

}  // namespace twinfold
