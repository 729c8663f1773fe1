// What aggregates are made of. Each has one file in this folder, and a place in all.hpp.
//
// A group's *state* is a row of words. It holds counts, and *folds*: the running sum, extreme or
// sum of squares of a column's numbers, which aggregates share. A fold has
//
//     words, degree        its size, and how many times the numbers' scale is in its own
//     empty(), of(units)   its value for no number, and for one
//     merge(into, from)
//     partial, no_partial  a narrow form for numbers that fit 64 bits, and that form's empty value
//     update(partial, x)   adds a number, or returns false where that would overflow
//     is_additive          whether `merge` adds; if not, it keeps the value that `prefers` says
//
// An aggregate's constructor asks the `state_layout` for what it needs. It then has
//
//     role                    which settles the type of its column
//     finish(state, scale)    its cell from one state, on either device, or `unfinished()`
//     finish(group, cells)    the same for any `group_view`, on the host
//     is_for_host             only where no GPU can finish it
#pragma once
#include <cstdint>

#include "columns/number_forms.hpp"
#include "columns/output_column.hpp"

namespace twinfold::detail {

/// A column that is read as numbers.
struct number_input {
  std::uint32_t index = 0;  ///< Among the layout's.
  std::uint32_t count = 0;  ///< Where the state says how many it had.
};

/// Where the state has one fold of one input.
template <class Fold>
struct fold_place {
  using fold = Fold;

  number_input input = {};
  std::uint32_t offset = 0;

  TWINFOLD_HOST_DEVICE wide_integer<Fold::words> in(const auto& state) const {
    return state.template load<Fold::words>(offset);
  }
  TWINFOLD_HOST_DEVICE word count_in(const auto& state) const {
    return state.template load<1>(input.count).words[0];
  }
};

/// A state on the host.
struct state_view {
  const word* words;

  template <int Words>
  TWINFOLD_HOST_DEVICE wide_integer<Words> load(std::uint32_t offset) const {
    return copy_object<wide_integer<Words>>(words + offset);
  }
};

TWINFOLD_HOST_DEVICE inline fixed_point unfinished() { return {.scale = result_scale::unfinished}; }

}  // namespace twinfold::detail
