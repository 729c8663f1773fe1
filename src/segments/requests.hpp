// What passes between the calls, which check their arguments, and the two devices.
#pragma once
#include <array>
#include <string_view>

#include "twinfold/segments/detail/calls.hpp"
#include "twinfold/segments/detail/row_source.hpp"

namespace twinfold::detail::segmented {

/// What a pass over sizes or offsets found.
struct survey {
  static constexpr index_t none = -1;

  index_t first_fault = none;  ///< A negative size, or an offset that is less than the one before.
  index_t total = 0;           ///< The sum, or `none` where that overflows; or the last offset.
};

struct fold_request {
  input_items items;
  index_view offsets;
  output_array results;
  reduction operation;
  const void* given;  ///< The result of an empty segment, or what an exclusive scan starts from.
  bool is_exclusive = false;
};

/// For single items.
struct scatter_request {
  input_array values;
  index_view index;
  output_array results;
  reduction operation;
  const void* given;
};

/// The last pass of a softmax, or with a gradient, of its backward.
struct softmax_request {
  input_array values;
  const void* gradient;
  index_view offsets;
  /// For each segment and column: an exp_sum, or the dot product of `values` and `gradient`.
  const void* summaries;
  void* results;
};

inline constexpr std::array<std::string_view, 9> reduction_names = {
    "sum", "min", "max", "mean", "argmin", "argmax", "logsumexp", "any", "all"};

inline std::string_view name_of(reduction operation) {
  return reduction_names.at(static_cast<std::size_t>(operation));
}

inline bool is_integer(number_type type) {
  return type >= number_type::int32 && type <= number_type::uint64;
}

inline bool is_float(number_type type) { return type >= number_type::float32; }

template <class Item>
row_source<Item> source_of(const input_items& items) {
  row_source<Item> source{items.indices.value_or(index_view()), items.values.rows - 1};
  source.columns_per_weight = items.values.width;
  if (items.weights) {
    source.weights = items.weights->as<Item>().data;
    source.weights_per_item = items.weights->width;
    source.columns_per_weight /= items.weights->width;
  }
  return source;
}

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
