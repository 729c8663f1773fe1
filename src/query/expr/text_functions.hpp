// The functions of text that make no new text, on either device. They count UTF-8 characters.
#pragma once
#include "columns/characters.hpp"
#include "query/expr/values.hpp"

namespace twinfold::expr {

/// Below, at or above 0.
TWINFOLD_HOST_DEVICE inline int compare_texts(bytes a, bytes b) {
#ifdef __CUDA_ARCH__
  return a < b ? -1 : b < a ? 1 : 0;
#else
  return std::string_view(a).compare(b);
#endif
}

/// The size of `text` where it has no such part.
TWINFOLD_HOST_DEVICE inline std::size_t find_text(bytes text, bytes part) {
  std::size_t at = text.find(part[0]);
  while (at < text.size() && text.substr(at, part.size()) != part) at = text.find(part[0], at + 1);
  return at;
}

TWINFOLD_HOST_DEVICE inline std::int64_t count_characters(bytes text) {
  char all_bits = 0;
  for (const char byte : text) all_bits |= byte;
  if ((all_bits & 0x80) == 0) return static_cast<std::int64_t>(text.size());
  std::int64_t count = 0;
  for (; !text.empty(); ++count) text = text.substr(front_character(text).size);
  return count;
}

/// `first` counts from 1, or back from the end, and 0 is before the start. A negative `count` takes
/// the characters before it.
TWINFOLD_HOST_DEVICE inline bytes substring(bytes text, std::int64_t first, std::int64_t count) {
  const auto size_of = [&](std::int64_t characters) {
    const auto most = static_cast<std::int64_t>(text.size());
    return size_of_characters(text, static_cast<std::uint32_t>(characters < 0      ? 0
                                                               : characters < most ? characters
                                                                                   : most));
  };
  const std::int64_t start = first >= 0 ? first - 1 : count_characters(text) + first;
  const std::size_t begin = size_of(count < 0 ? start + count : start);
  return text.substr(begin, size_of(count < 0 ? start : start + count) - begin);
}

TWINFOLD_HOST_DEVICE inline bytes trim_text(bytes text, bytes unwanted, bool front, bool back) {
  const auto is_unwanted = [&](bytes character) {
    return find_text(unwanted, character) < unwanted.size();
  };
  while (front && !text.empty() && is_unwanted(text.substr(0, front_character(text).size)))
    text = text.substr(front_character(text).size);
  while (back && !text.empty() && is_unwanted(text.substr(text.size() - back_character(text).size)))
    text = text.substr(0, text.size() - back_character(text).size);
  return text;
}

/// `index` counts from 1, or back from the end. An empty separator parts all characters.
TWINFOLD_HOST_DEVICE inline bytes split_part(bytes text, bytes separator, std::int64_t index) {
  if (separator.empty()) return index == 0 ? bytes() : substring(text, index, 1);
  if (index < 0) {
    index += 2;
    for (bytes rest = text; find_text(rest, separator) < rest.size(); ++index)
      rest = rest.substr(find_text(rest, separator) + separator.size());
  }
  for (; index > 1 && !text.empty(); --index)
    text = text.substr(find_text(text, separator) + separator.size());
  return index == 1 ? text.substr(0, find_text(text, separator)) : bytes();
}

/// After a mismatch, the last % takes one more character.
TWINFOLD_HOST_DEVICE inline bool is_like(bytes text, bytes pattern) {
  bytes text_at_wildcard;
  bytes pattern_at_wildcard;
  bool has_wildcard = false;
  while (!text.empty()) {
    if (!pattern.empty() && pattern[0] == '%') {
      pattern_at_wildcard = pattern = pattern.substr(1);
      text_at_wildcard = text;
      has_wildcard = true;
    } else if (!pattern.empty() && (pattern[0] == '_' || pattern[0] == text[0])) {
      text = text.substr(pattern[0] == '_' ? front_character(text).size : 1);
      pattern = pattern.substr(1);
    } else if (has_wildcard) {
      text = text_at_wildcard = text_at_wildcard.substr(front_character(text_at_wildcard).size);
      pattern = pattern_at_wildcard;
    } else {
      return false;
    }
  }
  return strip_front(pattern, '%').empty();
}

/// The text in what `op::rank_text` has made.
inline bytes text_of_ranked(bytes ranked) {
  const char* const end = ranked.end() - sizeof(std::uint32_t);
  const auto size = copy_object<std::uint32_t>(end);
  return {end - size, size};
}

TWINFOLD_HOST_DEVICE inline value parse_flag(bytes text) {
  text = strip_spaces(text);
  const auto is = [&](bytes word) { return equal_but_for_case(text, word); };
  if (is("true") || is("t") || is("yes") || is("y") || is("1")) return flag(true);
  return is("false") || is("f") || is("no") || is("n") || is("0") ? flag(false) : unreadable();
}

}  // namespace twinfold::expr
