// Running totals that start afresh in each segment. `offsets` is checked as expand.hpp describes.
//
// `results` is as long as `values`, and may be the same array. The brackets are those of
// segmented_reduce: the last inclusive total of a segment has the bits of its reduce.
#pragma once
#include <optional>

#include "twinfold/segments/detail/calls.hpp"
#include "twinfold/segments/detail/cpu_fold.hpp"
#include "twinfold/segments/detail/user_code.hpp"

namespace twinfold {
namespace detail::segmented {

template <class Values, class Results>
void scan_numbers(const executor& on, const Values& values, index_view offsets, Results& results,
                  reduction operation, bool is_exclusive, const void* initial) {
  static_assert(whole_word_number<element_of<const Values>>,
                "A twinfold::reduction scans integers and floats of 32 or 64 bits. For other "
                "types, pass an operation.");
  static_assert(std::is_same_v<element_of<const Values>, element_of<Results>>,
                "A scan needs values and results of one type.");
  scan(on, as_matrix(values), offsets, as_matrix(results), operation, is_exclusive, initial);
}

inline namespace TWINFOLD_DETAIL_COMPILED_FOR {

template <class Values, class Results, class Operation>
void scan_with(const executor& on, const Values& values, index_view offsets, Results& results,
               Operation operation, const maybe<element_of<Results>>& initial) {
  const scan_call<plain_fold<element_of<const Values>, Operation>> call{
      {operation}, as_matrix(values), offsets, as_matrix(results).data, initial};
  if (!check_scan(on, call.values, offsets, as_matrix(results), initial.exists)) return;
  on.is_gpu() ? scan_on_gpu(on.stream(), call) : scan_on_cpu(on, call);
}

}  // namespace TWINFOLD_DETAIL_COMPILED_FOR
}  // namespace detail::segmented

/// Each result takes in its own item and those before it in the segment.
template <class Values, class Results>
void segmented_scan(const executor& on, const Values& values, index_view offsets, Results&& results,
                    reduction operation = reduction::sum) {
  detail::segmented::scan_numbers(on, values, offsets, results, operation, false, nullptr);
}

/// Each result takes in `initial`, or else the identity, and the items before its own.
template <class Values, class Results>
void segmented_exclusive_scan(const executor& on, const Values& values, index_view offsets,
                              Results&& results, reduction operation = reduction::sum,
                              std::optional<detail::element_of<Results>> initial = {}) {
  detail::segmented::scan_numbers(on, values, offsets, results, operation, true,
                                  initial ? &*initial : nullptr);
}

inline namespace TWINFOLD_DETAIL_COMPILED_FOR {

/// With an operation of the caller's, on the terms that segmented_reduce gives for one.
template <class Values, class Results, detail::segmented::user_operation Operation>
void segmented_scan(const executor& on, const Values& values, index_view offsets, Results&& results,
                    Operation operation) {
  detail::segmented::scan_with(on, values, offsets, results, operation, {});
}

template <class Values, class Results, detail::segmented::user_operation Operation>
void segmented_exclusive_scan(const executor& on, const Values& values, index_view offsets,
                              Results&& results, Operation operation,
                              const detail::element_of<Results>& initial) {
  detail::segmented::scan_with(on, values, offsets, results, operation, {initial, true});
}

}  // namespace TWINFOLD_DETAIL_COMPILED_FOR
}  // namespace twinfold
