#pragma once
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <ranges>
#include <type_traits>

#include "twinfold/core/host_device.hpp"

namespace twinfold {
namespace detail {

/// The engine finds these among a job's bytes by their seals, so a job need not list them, and
/// cannot forget one.
struct sealed_array {
  const void* data = nullptr;
  std::size_t bytes = 0;
  std::uint64_t seal = 0;

  static std::uint64_t seal_of(const void* data, std::size_t bytes) {
    return (reinterpret_cast<std::uintptr_t>(data) ^ 0xC2B2AE3D27D4EB4F) * 0x9E3779B97F4A7C15 +
           bytes;
  }
};

/// Not a temporary that owns its items.
template <class Array, class T>
concept lasting_array_of = std::ranges::borrowed_range<Array> &&
    std::is_convertible_v<decltype(std::data(std::declval<Array&>())), const T*>;

}  // namespace detail

/// A member of a job that views an array in host memory. A run copies the array to the GPU, so
/// `map`, `reduce` and the rest read it on either device. It must last, unchanged, through the run.
template <class T>
class side_data {
  static_assert(std::is_trivially_copyable_v<T>, "Side data must be trivially copyable.");

 public:
  side_data() = default;
  side_data(const T* data, std::size_t size)
      : array_{data, size * sizeof(T), detail::sealed_array::seal_of(data, size * sizeof(T))} {}
  /// From a vector, a string, a span or the like.
  template <detail::lasting_array_of<T> Array>
  side_data(Array&& array)  // NOLINT(bugprone-forwarding-reference-overload)
      : side_data(std::data(array), std::size(array)) {}

  TWINFOLD_HOST_DEVICE const T* data() const { return static_cast<const T*>(array_.data); }
  TWINFOLD_HOST_DEVICE std::size_t size() const { return array_.bytes / sizeof(T); }
  TWINFOLD_HOST_DEVICE bool empty() const { return array_.bytes == 0; }
  TWINFOLD_HOST_DEVICE const T* begin() const { return data(); }
  TWINFOLD_HOST_DEVICE const T* end() const { return data() + size(); }
  TWINFOLD_HOST_DEVICE const T& operator[](std::size_t index) const { return data()[index]; }

 private:
  detail::sealed_array array_;
};

}  // namespace twinfold
