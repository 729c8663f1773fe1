// Normalised keys: bytes that compare as their values should sort, on either device. No part is the
// start of a different one, so parts can follow one another, and flipping one's bits reverses it.
//
// Each function takes a *writer*, which is called with a byte, with `bytes`, or with a word and how
// many of its bytes to take, from the lowest.
#pragma once
#include <cstring>

#include "columns/big_natural.hpp"
#include "columns/sortable_number.hpp"
#include "core/byte_buffer.hpp"

namespace twinfold::detail {

struct byte_counter {
  std::size_t size = 0;

  TWINFOLD_HOST_DEVICE void operator()(char /*byte*/) { ++size; }
  TWINFOLD_HOST_DEVICE void operator()(bytes piece) { size += piece.size(); }
  TWINFOLD_HOST_DEVICE void operator()(word /*bytes*/, unsigned count) { size += count; }
};

/// Writes nothing but what it is given.
struct byte_writer {
  char* out;

  TWINFOLD_HOST_DEVICE void operator()(char byte) { *out++ = byte; }
  TWINFOLD_HOST_DEVICE void operator()(bytes piece) {
    for (const char byte : piece) *out++ = byte;
  }
  TWINFOLD_HOST_DEVICE void operator()(word piece, unsigned count) {
    for (unsigned i = 0; i < count; ++i) *out++ = static_cast<char>(piece >> 8 * i);
  }
};

/// The host's writer. It may overwrite a vector past what it is given.
struct vector_writer {
  char* out;

  void operator()(char byte) { *out++ = byte; }
  TWINFOLD_DETAIL_INLINE void operator()(bytes piece) {
    const std::size_t size = piece.size();
    if (size - 4 <= 12) [[likely]] {
      // Copies that overlap, since nothing may be read past a value of Arrow's.
      const std::size_t last = size - 4;
      const std::size_t step = size / 8 * 4 - size / 16 * 4;
      for (const std::size_t at : {std::size_t{0}, step, last - step, last})
        std::memcpy(out + at, piece.data() + at, 4);
    } else if (size - 1 < 3) {
      for (const std::size_t at : {std::size_t{0}, size / 2, size - 1}) out[at] = piece[at];
    } else if (size != 0) {
      std::memcpy(out, piece.data(), size);
    }
    out += size;
  }
  void operator()(word piece, unsigned count) {
    std::memcpy(out, &piece, sizeof piece);
    out += count;
  }
};

/// An integer is a mark for its sign and length, and then its bytes from the highest that counts.
struct integer_mark {
  static constexpr unsigned char zero = 0x80, null = 0xFF;
  static constexpr std::size_t longest = 1 + sizeof(wide_integer<4>);

  TWINFOLD_HOST_DEVICE static char of(bool negative, unsigned size) {
    return static_cast<char>(negative ? zero - 1 - size : zero + size);
  }
  /// The bytes after `mark`.
  TWINFOLD_HOST_DEVICE static unsigned size_after(char mark) {
    const unsigned value = static_cast<unsigned char>(mark);
    return value == null ? 0 : value >= zero ? value - zero : zero - 1 - value;
  }
  TWINFOLD_HOST_DEVICE static bool is_negative(char mark) { return (mark & zero) == 0; }
};

/// `bits` is two's complement where it is `negative`, and otherwise unsigned.
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void write_integer(word bits, bool negative,
                                                               auto& write) {
  const word significant = negative ? ~bits : bits;
  const unsigned size = significant == 0 ? 0 : highest_set_bit(significant) / 8 + 1;
  write(integer_mark::of(negative, size));
  write(swap_bytes(bits << (64 - 8 * size) % 64), size);
}

TWINFOLD_HOST_DEVICE void write_integer(const wide_integer<4>& value, auto& write) {
  const auto byte = [&](unsigned i) { return static_cast<char>(value.words[i / 8] >> i % 8 * 8); };
  unsigned size = sizeof value;
  while (size != 0 && byte(size - 1) == static_cast<char>(value.is_negative() ? -1 : 0)) --size;
  write(integer_mark::of(value.is_negative(), size));
  while (size != 0) write(byte(--size));
}

/// The lowest word of the integer at `mark`, after which a vector must be readable.
TWINFOLD_HOST_DEVICE inline word read_integer(const char* mark) {
  const unsigned size = integer_mark::size_after(*mark);
  const word sign = integer_mark::is_negative(*mark) ? ~word{0} : 0;
  if (size >= sizeof(word)) return swap_bytes(load_word(mark + 1 + size - sizeof(word)));
  return ((swap_bytes(load_word(mark + 1)) ^ sign) >> 8 >> (56 - 8 * size)) ^ sign;
}

/// The bytes 0 and 1 become 1 1 and 1 2, which leaves 0 to end the text. It takes up to twice the
/// size and one. A vector must be readable after `text`, as one is after any entry.
template <class Writer>
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void write_text(bytes text, Writer& write) {
#ifndef __CUDACC__
  if constexpr (std::is_same_v<Writer, vector_writer>)
    if (copy_unless(text, write.out, [](byte_vector part) { return part < 2; })) [[likely]] {
      write.out += text.size();
      text = {};
    }
#endif
  for (const char byte : text) {
    if (byte == 0 || byte == 1) write('\1');
    write(byte == 0 || byte == 1 ? static_cast<char>(byte + 1) : byte);
  }
  write('\0');
}

// Two parts for callers that build a key in a buffer.

inline void append_sortable(byte_buffer& key, std::uint64_t number) {
  const word big_endian = __builtin_bswap64(number);
  std::memcpy(key.extend(sizeof big_endian), &big_endian, sizeof big_endian);
}

#ifndef __CUDACC__  // It would want the host's writer on the device too.
inline void append_sortable(byte_buffer& key, std::string_view text) {
  vector_writer write{key.room_for(2 * text.size() + 1)};
  write_text(text, write);
  key.keep_to(write.out);
}
#endif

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
