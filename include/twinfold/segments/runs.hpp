// Runs of equal neighbours, in integers or floats of 32 or 64 bits. Floats compare as with ==, so
// the two zeros are equal and each NaN is a run of its own. Every call throws usage_error, before
// it writes, for arrays that overlap or do not fit, or an index type that cannot hold
// values.size().
#pragma once
#include "twinfold/segments/detail/calls.hpp"

namespace twinfold {
namespace detail::segmented {

template <class Values, class RunValues = const Values>
input_array run_items(const Values& values) {
  static_assert(whole_word_number<element_of<const Values>>,
                "Runs are found in integers and floats of 32 or 64 bits.");
  static_assert(std::is_same_v<element_of<const Values>, element_of<RunValues>>,
                "run_length_encode needs values and run values of one type.");
  return as_matrix(values);
}

}  // namespace detail::segmented

/// The length of each item's run: {1, 1, 1, 2, 3, 3} gives {3, 3, 3, 1, 2, 2}. On sorted values
/// that is how often each occurs.
template <class Values>
void run_counts(const executor& on, const Values& values, mutable_index_view counts) {
  detail::segmented::run_counts(on, detail::segmented::run_items(values), counts);
}

/// The number of runs, to make outputs with. Waits for the GPU.
template <class Values>
std::size_t count_runs(const executor& on, const Values& values) {
  return detail::segmented::count_runs(on, detail::segmented::run_items(values));
}

/// Writes each run's first value and the runs' offsets, and returns how many there are:
/// {7, 7, 9} gives {7, 9} and {0, 2, 3}. `offsets` is one longer than `run_values`, and room to
/// spare is left as it was. Waits for the GPU, and throws usage_error where the runs do not fit;
/// only a checked executor finds that out before it has written those that do.
template <class Values, class RunValues>
std::size_t run_length_encode(const executor& on, const Values& values, RunValues&& run_values,
                              mutable_index_view offsets) {
  return detail::segmented::encode_runs(on, detail::segmented::run_items<Values, RunValues>(values),
                                        detail::as_matrix(run_values), offsets);
}

/// The same with no wait: the number of runs goes to `run_count`, an array of one. Unchecked, runs
/// that do not fit are counted and left out.
template <class Values, class RunValues>
void run_length_encode(const executor& on, const Values& values, RunValues&& run_values,
                       mutable_index_view offsets, mutable_index_view run_count) {
  detail::segmented::encode_runs(on, detail::segmented::run_items<Values, RunValues>(values),
                                 detail::as_matrix(run_values), offsets, run_count);
}

}  // namespace twinfold
