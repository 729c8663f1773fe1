#pragma once
#include <cstddef>
#include <iosfwd>
#include <string>
#include <string_view>

#include "twinfold/core/host_device.hpp"

namespace twinfold {
namespace detail {
bool contains_on_host(std::string_view text, std::string_view part);
}

/// A view of bytes in no particular encoding: a `std::string_view` that the GPU can use too.
class bytes {
 public:
  constexpr bytes() = default;
  TWINFOLD_HOST_DEVICE constexpr bytes(const char* data, std::size_t size)
      : data_(data), size_(size) {}
  TWINFOLD_HOST_DEVICE constexpr bytes(const char* terminated) : data_(terminated) {
    while (terminated[size_] != '\0') ++size_;
  }
  constexpr bytes(std::string_view text) : data_(text.data()), size_(text.size()) {}
  bytes(const std::string& text) : data_(text.data()), size_(text.size()) {}

  constexpr operator std::string_view() const { return {data_, size_}; }

  TWINFOLD_HOST_DEVICE constexpr const char* data() const { return data_; }
  TWINFOLD_HOST_DEVICE constexpr std::size_t size() const { return size_; }
  TWINFOLD_HOST_DEVICE constexpr bool empty() const { return size_ == 0; }
  TWINFOLD_HOST_DEVICE constexpr const char* begin() const { return data_; }
  TWINFOLD_HOST_DEVICE constexpr const char* end() const { return data_ + size_; }
  TWINFOLD_HOST_DEVICE constexpr char operator[](std::size_t index) const { return data_[index]; }

  /// Up to `count` bytes from `first` on; empty where `first` is past the end.
  TWINFOLD_HOST_DEVICE constexpr bytes substr(std::size_t first,
                                              std::size_t count = ~std::size_t{0}) const {
    if (first > size_) first = size_;
    return {data_ + first, count < size_ - first ? count : size_ - first};
  }

  /// The index of the first `wanted` from `first` on, or `size()` where there is none.
  TWINFOLD_HOST_DEVICE std::size_t find(char wanted, std::size_t first = 0) const {
#ifndef __CUDA_ARCH__
    first = std::string_view(*this).find(wanted, first);
#else
    while (first < size_ && data_[first] != wanted) ++first;
#endif
    return first < size_ ? first : size_;
  }

  TWINFOLD_HOST_DEVICE bool contains(bytes part) const {
#ifndef __CUDA_ARCH__
    return detail::contains_on_host(*this, part);
#else
    if (part.empty()) return true;
    for (std::size_t at = find(part[0]); part.size_ <= size_ - at; at = find(part[0], at + 1))
      if (bytes(data_ + at, part.size_) == part) return true;
    return false;
#endif
  }

  /// As unsigned bytes, like the keys of a result.
  TWINFOLD_HOST_DEVICE friend constexpr bool operator<(bytes a, bytes b) {
    for (std::size_t i = 0; i < a.size_ && i < b.size_; ++i)
      if (a[i] != b[i]) return static_cast<unsigned char>(a[i]) < static_cast<unsigned char>(b[i]);
    return a.size_ < b.size_;
  }

  TWINFOLD_HOST_DEVICE friend constexpr bool operator==(bytes a, bytes b) {
    if (a.size_ != b.size_) return false;
    for (std::size_t i = 0; i < a.size_; ++i)
      if (a[i] != b[i]) return false;
    return true;
  }

  template <class Traits>
  friend auto& operator<<(std::basic_ostream<char, Traits>& out, bytes text) {
    return out << std::string_view(text);
  }

 private:
  const char* data_ = "";
  std::size_t size_ = 0;
};

}  // namespace twinfold
