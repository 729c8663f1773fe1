#pragma once
#include <algorithm>
#include <cstdint>
#include <cstring>
#include <string_view>

#include "core/byte_buffer.hpp"

namespace twinfold::detail {

// A sort key is a string whose bytes compare as its entry should sort. Each function below appends
// a part that is never the start of a different part, so parts can follow one another.

inline void append_sortable(byte_buffer& key, std::uint64_t number) {
  const word big_endian = __builtin_bswap64(number);
  std::memcpy(key.extend(sizeof big_endian), &big_endian, sizeof big_endian);
}

/// The bytes 0 and 1 become 1 1 and 1 2, which leaves 0 to end the text. A vector must be readable
/// after `text`, as one is after any entry. Returns the end of what it wrote at `out`.
TWINFOLD_DETAIL_INLINE char* write_sortable(char* out, std::string_view text) {
  if (copy_unless(text, out, [](byte_vector part) { return part < 2; })) [[likely]] {
    out += text.size();
  } else {
    for (const char byte : text) {
      if (byte == 0 || byte == 1) *out++ = 1;
      *out++ = byte == 0 || byte == 1 ? static_cast<char>(byte + 1) : byte;
    }
  }
  *out = 0;
  return out + 1;
}

inline void append_sortable(byte_buffer& key, std::string_view text) {
  key.keep_to(write_sortable(key.room_for(2 * text.size() + 1), text));
}

/// How many of their first `most` bytes two keys share. A word must be readable after those.
inline std::size_t common_prefix(const char* a, const char* b, std::size_t most) {
  for (std::size_t at = 0; at < most; at += sizeof(word))
    if (const word difference = load_word(a + at) ^ load_word(b + at))
      return std::min(most, at + lowest_set_bit(difference) / 8);
  return most;
}

/// Whether `a` sorts before `b`, or is equal to it. A word must be readable after each.
inline bool is_not_after(std::string_view a, std::string_view b) {
  const std::size_t shorter = std::min(a.size(), b.size());
  const std::size_t at = common_prefix(a.data(), b.data(), shorter);
  return at == shorter ? a.size() <= b.size()
                       : static_cast<unsigned char>(a[at]) < static_cast<unsigned char>(b[at]);
}

}  // namespace twinfold::detail
