#pragma once
#include <algorithm>
#include <cstddef>
#include <memory>
#include <span>
#include <type_traits>

#include "core/memory.hpp"

namespace twinfold::detail {

/// A vector of plain items that leaves new ones unset. A large one lies in huge pages of its own,
/// which are quicker to fill and to look things up in, and which the heap does not keep.
template <class T>
class scratch_array {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  T* data() const { return data_; }
  std::size_t size() const { return size_; }
  std::size_t bytes() const { return size_ * sizeof(T); }
  T& operator[](std::size_t index) const { return data_[index]; }
  T* begin() const { return data_; }
  T* end() const { return data_ + size_; }

  void clear() { size_ = 0; }
  /// A few items past the end may be read and written.
  void resize(std::size_t size) {
    if (size + slack > capacity_) [[unlikely]]
      grow(size + slack);
    size_ = size;
  }
  /// Returns the first of `count` more.
  T* extend(std::size_t count) {
    resize(size_ + count);
    return end() - count;
  }
  void push_back(const T& item) { *extend(1) = item; }
  void assign(std::size_t size, const T& item) {
    clear();
    std::fill_n(extend(size), size, item);
  }

 private:
  static constexpr std::size_t slack = 32;
  static constexpr std::size_t least_mapped = 512 << 10;

  [[gnu::noinline]] void grow(std::size_t least) {
    std::size_t size = std::max(least, 2 * capacity_) * sizeof(T);
    scratch_array grown;
    if (size < least_mapped) {
      grown.heap_ = std::make_unique_for_overwrite<char[]>(size + cache_line);
      void* start = grown.heap_.get();
      std::size_t room = size + cache_line;
      grown.data_ = static_cast<T*>(std::align(cache_line, size, start, room));
    } else {
      grown.pages_ = mapped_pages(size *= 2);  // Only what is touched takes memory.
      grown.data_ = reinterpret_cast<T*>(grown.pages_.data());
    }
    grown.capacity_ = size / sizeof(T);
    std::copy_n(data_, size_, grown.data_);
    *this = std::move(grown);
  }

  static constexpr std::size_t cache_line = 64;

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
  std::unique_ptr<char[]> heap_;
  mapped_pages pages_;
};

}  // namespace twinfold::detail
