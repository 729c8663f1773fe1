#pragma once
#include <array>
#include <bit>
#include <string_view>

#include "core/byte_buffer.hpp"

namespace twinfold::detail {

/// The offset of the first of those bytes from `from` on, or else the size. It is inlined, and so
/// suits the short searches within a row.
inline std::size_t find_any_of(std::string_view text, std::size_t from,
                               std::same_as<char> auto... wanted) {
  for (; from + sizeof(byte_vector) <= text.size(); from += sizeof(byte_vector)) {
    const auto part = copy_object<byte_vector>(text.data() + from);
    const auto [low, high] =
        std::bit_cast<std::array<word, 2>>(((part == static_cast<unsigned char>(wanted)) | ...));
    if (low != 0) return from + std::countr_zero(low) / 8;
    if (high != 0) return from + 8 + std::countr_zero(high) / 8;
  }
  while (from < text.size() && ((text[from] != wanted) && ...)) ++from;
  return from;
}

}  // namespace twinfold::detail
