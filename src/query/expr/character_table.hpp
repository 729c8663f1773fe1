// Folds case and strips punctuation as Unicode says, on either device.
#pragma once
#include "columns/characters.hpp"
#include "twinfold/mapreduce/side_data.hpp"

namespace twinfold::detail {

/// What Unicode says of each character, in pages, most of which are one blank page.
struct character_table {
  struct alignas(8) facts {
    char folded[6];  ///< In UTF-8, where folding its case changes it.
    std::uint8_t folded_size;
    bool is_punctuation;
  };
  static constexpr std::uint32_t page_size = 64;
  static constexpr std::uint32_t limit = 0x20000;  ///< Nothing from here on has case or punctuates.

  side_data<std::uint16_t> page_numbers = {};
  side_data<facts> pages = {};

  TWINFOLD_HOST_DEVICE const facts& operator[](utf8_character character) const {
    const std::uint32_t code_point = character.code_point < limit ? character.code_point : 0;
    return pages[page_numbers[code_point / page_size] * page_size + code_point % page_size];
  }

  TWINFOLD_HOST_DEVICE __attribute__((noinline)) bytes without_punctuation(bytes text) const {
    while (!text.empty()) {
      const utf8_character first = front_character(text);
      if (!(*this)[first].is_punctuation) break;
      text = text.substr(first.size);
    }
    while (!text.empty()) {
      const utf8_character last = back_character(text);
      if (!(*this)[last].is_punctuation) break;
      text = text.substr(0, text.size() - last.size);
    }
    return text;
  }

  TWINFOLD_HOST_DEVICE void write_folded(bytes text, auto& write) const {
    for (std::size_t at = 0; at < text.size();) {
      if (const char byte = text[at]; (byte & 0x80) == 0) {
        write(static_cast<char>(byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte));
        ++at;
        continue;
      }
      const utf8_character next = front_character(text.substr(at));
      const facts& known = (*this)[next];
      write(known.folded_size != 0 ? bytes(known.folded, known.folded_size)
                                   : text.substr(at, next.size));
      at += next.size;
    }
  }
};

/// From utf8proc. It is built at the first call, and lasts.
character_table unicode_facts();

}  // namespace twinfold::detail
