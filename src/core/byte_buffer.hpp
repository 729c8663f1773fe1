#pragma once
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memory>
#include <string_view>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {

/// The width that every x86-64 and ARM64 processor has, so that code using it can be inlined.
using byte_vector = unsigned char __attribute__((vector_size(16)));

/// A string that is built from many short pieces. Unlike `std::string` it can be written in place
/// and a vector at a time, which makes formatting rows several times faster.
class byte_buffer {
 public:
  char* data() const { return data_.get(); }
  std::size_t size() const { return size_; }
  std::string_view view() const { return {data(), size_}; }
  void clear() { size_ = 0; }

  /// The end, with room after it for `count` bytes and a vector more.
  char* room_for(std::size_t count) {
    if (size_ + count + sizeof(byte_vector) > capacity_) [[unlikely]]
      grow(size_ + count + sizeof(byte_vector));
    return data() + size_;
  }
  /// The same for items, in a buffer that holds nothing else.
  template <class Item>
  Item* room_for(std::size_t count) {
    return reinterpret_cast<Item*>(room_for(count * sizeof(Item)));
  }
  /// Keeps what was written at `room_for`, up to `end`.
  void keep_to(const char* end) { size_ = static_cast<std::size_t>(end - data()); }

  char* extend(std::size_t count) {
    char* start = room_for(count);
    size_ += count;
    return start;
  }
  void push_back(char byte) { *extend(1) = byte; }
  void append(std::string_view text) { std::ranges::copy(text, extend(text.size())); }
  /// The same, and quicker, where a vector may be read after `text`.
  void append_padded(std::string_view text) {
    char* const out = extend(text.size());
    std::memcpy(out, text.data(), sizeof(byte_vector));
    if (text.size() > sizeof(byte_vector)) std::memcpy(out, text.data(), text.size());
  }

 private:
  [[gnu::noinline]] void grow(std::size_t least) {
    // With some to spare, or a short piece after a very long one would make it copy that.
    capacity_ = std::max(least + least / 8, 2 * capacity_);
    auto grown = std::make_unique_for_overwrite<char[]>(capacity_);
    std::copy_n(data(), size_, grown.get());
    data_ = std::move(grown);
  }

  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

#ifndef __CUDACC__  // It has no such vectors.
/// Copies `text` a vector at a time, and returns false where `flags_of` flags one of its bytes.
/// A vector must be readable after `text`, and writable after its copy.
TWINFOLD_DETAIL_INLINE bool copy_unless(std::string_view text, char* out, auto flags_of) {
  const auto copy_part = [&](std::size_t at) {
    byte_vector part;
    std::memcpy(&part, text.data() + at, sizeof part);
    std::memcpy(out + at, &part, sizeof part);
    return flags_of(part);
  };
  decltype(copy_part(0)) flags = {};
  std::size_t at = 0;
  for (; text.size() - at > sizeof(byte_vector); at += sizeof(byte_vector)) flags |= copy_part(at);

  static constexpr std::int8_t ones_then_zeros[2 * sizeof(byte_vector)] = {
      -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
  decltype(flags) within;
  std::memcpy(&within, ones_then_zeros + sizeof(byte_vector) - (text.size() - at), sizeof within);
  using word_vector = word __attribute__((vector_size(sizeof(byte_vector))));
  const auto halves = reinterpret_cast<word_vector>(flags | (copy_part(at) & within));
  return (halves[0] | halves[1]) == 0;
}
#endif

}  // namespace twinfold::detail
