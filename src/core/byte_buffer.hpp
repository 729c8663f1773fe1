#pragma once
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <memory>
#include <string_view>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {

/// A string that is built from many short pieces. Unlike `std::string` it can be written in place
/// and a word at a time, which makes formatting rows several times faster.
class byte_buffer {
 public:
  char* data() const { return data_.get(); }
  std::size_t size() const { return size_; }
  std::string_view view() const { return {data(), size_}; }
  void clear() { size_ = 0; }

  /// The end, with room after it for `count` bytes and a word more.
  char* room_for(std::size_t count) {
    if (size_ + count + sizeof(word) > capacity_) [[unlikely]]
      grow(size_ + count + sizeof(word));
    return data() + size_;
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

 private:
  [[gnu::noinline]] void grow(std::size_t least) {
    capacity_ = std::max(least, 2 * capacity_);
    auto grown = std::make_unique_for_overwrite<char[]>(capacity_);
    std::copy_n(data(), size_, grown.get());
    data_ = std::move(grown);
  }

  std::unique_ptr<char[]> data_;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

/// Copies `text` a word at a time, and returns false where `flags_of` sets a bit in one of its
/// bytes. That may flag any byte after one that it rightly flags. A word must be readable after
/// `text`, and writable after its copy.
TWINFOLD_DETAIL_INLINE bool copy_unless(std::string_view text, char* out, auto flags_of) {
  word flags = 0;
  for (std::size_t at = 0;; at += sizeof(word)) {
    const word part = load_word(text.data() + at);
    std::memcpy(out + at, &part, sizeof part);
    if (text.size() - at < sizeof(word))
      return (flags | (flags_of(part) & ((word{1} << 8 * (text.size() - at)) - 1))) == 0;
    flags |= flags_of(part);
  }
}

/// For `copy_unless`: flags the bytes below `limit`, which is at most 128.
constexpr word bytes_below(word part, unsigned char limit) {
  return (part - in_every_byte(limit)) & ~part & in_every_byte(0x80);
}

constexpr word bytes_equal(word part, char byte) {
  return bytes_below(part ^ in_every_byte(static_cast<unsigned char>(byte)), 1);
}

}  // namespace twinfold::detail
