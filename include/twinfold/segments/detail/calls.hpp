// The compiled half of each call, which the public templates reach with their types erased.
#pragma once
#include <cstddef>
#include <optional>

#include "twinfold/core/executor.hpp"
#include "twinfold/core/half.hpp"
#include "twinfold/core/view.hpp"
#include "twinfold/segments/reduction.hpp"

namespace twinfold::detail::segmented {

enum class number_type { other, int32, uint32, int64, uint64, float32, float64, float16, bfloat16 };

template <class T>
constexpr number_type number_type_of() {
  if constexpr (index_type<T> && sizeof(T) == 4)
    return std::is_signed_v<T> ? number_type::int32 : number_type::uint32;
  if constexpr (index_type<T> && sizeof(T) == 8)
    return std::is_signed_v<T> ? number_type::int64 : number_type::uint64;
  if constexpr (std::is_same_v<T, float>) return number_type::float32;
  if constexpr (std::is_same_v<T, double>) return number_type::float64;
  if constexpr (std::is_same_v<T, float16>) return number_type::float16;
  if constexpr (std::is_same_v<T, bfloat16>) return number_type::bfloat16;
  return number_type::other;
}

template <class T>
concept any_number = number_type_of<T>()
!= number_type::other;

template <class T>
concept whole_word_number = any_number<T> && sizeof(T) >= 4;

template <class T>
concept number_or_flag = any_number<T> ||(std::is_integral_v<T> && sizeof(T) == 1);

template <class T>
concept user_operation = !std::is_same_v<T, reduction>;

template <class Void>
struct erased {
  template <class T>
  erased(matrix_view<T> matrix)
      : data(matrix.data),
        rows(matrix.rows),
        width(matrix.width),
        element_size(sizeof(T)),
        type(number_type_of<std::remove_const_t<T>>()) {}

  template <class T>
  auto as() const {
    using element = std::conditional_t<std::is_const_v<Void>, const T, T>;
    return matrix_view<element>{static_cast<element*>(data), rows, width};
  }

  std::size_t row_bytes() const { return width * element_size; }

  Void* data;
  std::size_t rows;
  std::size_t width;
  std::size_t element_size;
  number_type type;
};

using input_array = erased<const void>;
using output_array = erased<void>;

/// A gathered_view.
struct input_items {
  std::size_t count() const { return indices ? indices->size() : values.rows; }

  input_array values;
  std::optional<index_view> indices = {};
  std::optional<input_array> weights = {};
};

void repeat(const executor& on, input_array values, index_view counts, output_array repeated);
/// Row i of `results` becomes row index[i] of `values`, which is the gradient of a scattered sum.
void gather(const executor& on, input_array values, index_view index, output_array results);
void run_counts(const executor& on, input_array values, mutable_index_view counts);
std::size_t count_runs(const executor& on, input_array values);
std::size_t encode_runs(const executor& on, input_array values, output_array run_values,
                        mutable_index_view offsets);
void encode_runs(const executor& on, input_array values, output_array run_values,
                 mutable_index_view offsets, mutable_index_view run_count);

/// `if_empty` and `initial` point to one result, or are null for the reduction's identity.
void reduce(const executor& on, const input_items& items, index_view offsets, output_array results,
            reduction operation, const void* if_empty);
void scatter_reduce(const executor& on, input_array values, index_view index, output_array results,
                    reduction operation, const void* if_empty);
void scan(const executor& on, input_array values, index_view offsets, output_array results,
          reduction operation, bool is_exclusive, const void* initial);

void softmax(const executor& on, input_array values, index_view offsets, output_array results);
void softmax_backward(const executor& on, input_array softmax, input_array gradient,
                      index_view offsets, output_array results);

/// A sampled dense-dense product (SDDMM), which is the gradient by a reduce's weights. Row i of
/// `results` has the dot products of item i of `left` and of `right`, one for each group of
/// columns.
void dot_rows(const executor& on, const input_items& left, const input_items& right,
              output_array results);

/// Each throws for wrong arguments, and otherwise says whether there is anything to do.
bool check_reduce(const executor& on, const input_items& items, index_view offsets,
                  output_array results);
bool check_scan(const executor& on, input_array values, index_view offsets, output_array results,
                bool is_exclusive);
bool check_for_each_item(const executor& on, index_view offsets, std::size_t items);

/// Waits for the GPU.
std::size_t last_offset(const executor& on, index_view offsets);

}  // namespace twinfold::detail::segmented
