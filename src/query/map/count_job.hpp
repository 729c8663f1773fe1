#pragma once
#include <cstdint>

#include "query/map/characters.hpp"
#include "twinfold/mapreduce/job.hpp"

namespace twinfold::detail {

struct count_job {
  using key = bytes;
  using value = std::uint64_t;

  TWINFOLD_HOST_DEVICE void map(bytes record, auto& emit) const { emit(record, 1); }
  TWINFOLD_HOST_DEVICE value combine(value a, value b) const { return a + b; }
};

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
};

/// `count` with `--ignore-case` or `--strip-punctuation`.
struct tidy_count_job : count_job {
  bool folds_case = false;
  bool strips_punctuation = false;
  character_table characters = {};

  TWINFOLD_HOST_DEVICE void map(bytes record, auto& emit) const {
    if (strips_punctuation) record = stripped(record);
    if (strips_punctuation && record.empty()) return;
    if (!folds_case || is_lower_ascii(record)) return emit(record, 1);
    emit([&](auto& append) { fold(record, append); }, 1);
  }

 private:
  /// The record lies in a batch's text, so this may read past its end.
  TWINFOLD_HOST_DEVICE static bool is_lower_ascii(bytes text) {
    word others = 0;
    for (std::size_t at = 0; at < text.size(); at += sizeof(word)) {
      word part = load_word(text.data() + at);
      const std::size_t left = text.size() - at;
      part &= ~word{0} >> (left < sizeof(word) ? 64 - 8 * left : 0);
      others |= part | ((part + in_every_byte(0x80 - 'A')) & ~(part + in_every_byte(0x7F - 'Z')));
    }
    return (others & in_every_byte(0x80)) == 0;
  }

  TWINFOLD_HOST_DEVICE bytes stripped(bytes text) const {
    while (!text.empty()) {
      const utf8_character first = front_character(text);
      if (!characters[first].is_punctuation) break;
      text = text.substr(first.size);
    }
    while (!text.empty()) {
      const utf8_character last = back_character(text);
      if (!characters[last].is_punctuation) break;
      text = text.substr(0, text.size() - last.size);
    }
    return text;
  }

  TWINFOLD_HOST_DEVICE void fold(bytes text, auto& append) const {
    for (std::size_t at = 0; at < text.size();) {
      if (const char byte = text[at]; (byte & 0x80) == 0) {
        append(static_cast<char>(byte >= 'A' && byte <= 'Z' ? byte | 0x20 : byte));
        ++at;
        continue;
      }
      const utf8_character next = front_character(text.substr(at));
      const character_table::facts& known = characters[next];
      const bytes folded = known.folded_size != 0 ? bytes(known.folded, known.folded_size)
                                                  : text.substr(at, next.size);
      for (const char byte : folded) append(byte);
      at += next.size;
    }
  }
};

}  // namespace twinfold::detail
