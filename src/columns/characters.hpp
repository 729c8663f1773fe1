// UTF-8 on either device. A byte that is no part of a valid sequence is a character by itself.
#pragma once
#include <cstdint>

#include "twinfold/core/bytes.hpp"

namespace twinfold::detail {

struct utf8_character {
  static constexpr std::uint32_t stray_byte = 0x110000;  ///< Past all code points.

  std::uint32_t code_point;
  std::uint32_t size;
};

/// `text` must not be empty, here and below.
TWINFOLD_HOST_DEVICE inline utf8_character front_character(bytes text) {
  constexpr utf8_character stray{utf8_character::stray_byte, 1};
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return {lead, 1};
  const std::uint32_t size = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || size > text.size()) return stray;
  std::uint32_t code_point = lead & (0x7FU >> size);
  for (std::uint32_t i = 1; i < size; ++i) {
    if ((text[i] & 0xC0) != 0x80) return stray;
    code_point = code_point << 6 | (text[i] & 0x3F);
  }
  const bool is_overlong = size > 2 && code_point < (size == 3 ? 0x800U : 0x10000U);
  if (is_overlong || code_point >> 11 == 0xD800 >> 11 || code_point > 0x10FFFF) return stray;
  return {code_point, size};
}

TWINFOLD_HOST_DEVICE inline utf8_character back_character(bytes text) {
  std::uint32_t size = 1;
  while (size < 4 && size < text.size() && (text[text.size() - size] & 0xC0) == 0x80) ++size;
  const utf8_character last = front_character(text.substr(text.size() - size));
  return last.size == size ? last : utf8_character{utf8_character::stray_byte, 1};
}

/// The bytes of the first `count` characters.
TWINFOLD_HOST_DEVICE inline std::size_t size_of_characters(bytes text, std::uint32_t count) {
  if (count >= text.size()) return text.size();
  std::size_t size = 0;
  for (; count != 0 && size < text.size(); --count) size += front_character(text.substr(size)).size;
  return size;
}

}  // namespace twinfold::detail
