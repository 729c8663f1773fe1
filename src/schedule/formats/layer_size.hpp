#pragma once
#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/text.hpp"

namespace twinfold::detail {

/// `parse_size`, which also takes 0 with any unit, and a decimal comma.
inline std::optional<std::uint64_t> parse_layer_size(std::string_view cell) {
  std::string text(cell);
  // A comma before three digits might part thousands, as might a point where no unit follows.
  if (const std::size_t mark = text.find_first_of(",."); mark != std::string::npos) {
    const std::size_t end = std::min(text.find_first_not_of("0123456789", mark + 1), text.size());
    if (end == mark + 4 && (text[mark] == ',' || end == text.size())) return std::nullopt;
    text[mark] = '.';
  }
  if (text.starts_with('0') && text.find_first_of("123456789") == std::string::npos)
    return parse_size('1' + text) ? std::optional<std::uint64_t>(0) : std::nullopt;
  return parse_size(text);
}

}  // namespace twinfold::detail
