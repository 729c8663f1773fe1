// Views of arrays in the memory of either device. A call takes a std::span, a std::vector or
// anything else with data() and size(), and reads no element on the host unless it runs there.
#pragma once
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <type_traits>

#include "twinfold/core/host_device.hpp"

namespace twinfold {

/// The place of an item or a segment.
using index_t = std::int64_t;

/// Rows of `width` elements, each straight after the last.
template <class T>
struct matrix_view {
  T* data = nullptr;
  std::size_t rows = 0;
  std::size_t width = 1;

  template <std::same_as<const T> Const>
  operator matrix_view<Const>() const {
    return {data, rows, width};
  }
};

template <class T>
matrix_view(T*, std::size_t, std::size_t) -> matrix_view<T>;

namespace detail {

template <class Array>
using pointee = std::remove_pointer_t<decltype(std::data(std::declval<Array&>()))>;

template <class T>
concept index_type = std::is_integral_v<T> &&(sizeof(T) == 4 || sizeof(T) == 8);

template <class T, class Void>
concept index_behind = index_type<T> && std::is_convertible_v<T*, Void*>;

/// An array is a matrix of one column.
template <class Array>
matrix_view<pointee<Array>> as_matrix(Array& array) {
  return {std::data(array), std::size(array), 1};
}

template <class T>
matrix_view<T> as_matrix(matrix_view<T> matrix) {
  return matrix;
}

template <class Array>
using element_of = std::remove_cvref_t<decltype(*as_matrix(std::declval<Array&>()).data)>;

}  // namespace detail

/// Sizes, offsets, counts or ids: integers of 32 or 64 bits, signed or not.
template <class Void>
class basic_index_view {
 public:
  basic_index_view() = default;

  template <detail::index_behind<Void> Index>
  basic_index_view(Index* data, std::size_t size)
      : data_(data),
        size_(size),
        is_wide_(sizeof(Index) == 8),
        is_signed_(std::is_signed_v<Index>) {}

  template <class Array, detail::index_behind<Void> = detail::pointee<Array>>
  basic_index_view(Array&& array)  // NOLINT(bugprone-forwarding-reference-overload)
      : basic_index_view(std::data(array), std::size(array)) {}

  template <class Mutable, std::same_as<Void> = const Mutable>
  basic_index_view(basic_index_view<Mutable> other)
      : data_(other.data()),
        size_(other.size()),
        is_wide_(other.is_wide()),
        is_signed_(other.is_signed()) {}

  TWINFOLD_HOST_DEVICE Void* data() const { return data_; }
  TWINFOLD_HOST_DEVICE std::size_t size() const { return size_; }
  TWINFOLD_HOST_DEVICE bool is_wide() const { return is_wide_; }
  TWINFOLD_HOST_DEVICE bool is_signed() const { return is_signed_; }

 private:
  Void* data_ = nullptr;
  std::size_t size_ = 0;
  bool is_wide_ = false;
  bool is_signed_ = false;
};

using index_view = basic_index_view<const void>;
using mutable_index_view = basic_index_view<void>;

}  // namespace twinfold
