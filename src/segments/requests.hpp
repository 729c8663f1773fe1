// What passes between the calls, which check their arguments, and the two devices.
#pragma once
#include "twinfold/segments/detail/calls.hpp"

namespace twinfold::detail::segmented {

/// What a pass over sizes or offsets found.
struct survey {
  static constexpr index_t none = -1;

  index_t first_fault = none;  ///< A negative size, or an offset that is less than the one before.
  index_t total = 0;           ///< The sum, or `none` where that overflows; or the last offset.
};

struct fold_request {
  input_array values;
  index_view offsets;
  output_array results;
  reduction operation;
  const void* given;  ///< The result of an empty segment, or what an exclusive scan starts from.
  bool is_exclusive = false;
};

/// Calls `use` with a number whose == is that of the type. Signs make no difference to it.
decltype(auto) with_comparable(number_type type, auto&& use) {
  switch (type) {
    case number_type::float32: return use(float{});
    case number_type::float64: return use(double{});
    case number_type::int32:
    case number_type::uint32: return use(std::uint32_t{});
    default: return use(std::uint64_t{});
  }
}

}  // namespace twinfold::detail::segmented
