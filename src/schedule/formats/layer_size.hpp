#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "core/text.hpp"

namespace twinfold::detail {

/// `parse_size`, which also takes 0 with any unit, and a decimal comma.
inline std::optional<std::uint64_t> parse_layer_size(std::string_view cell) {
  std::string text(cell);
  // A comma before three digits might part thousands, and any other is a decimal mark.
  const std::size_t comma = text.find(',');
  if (comma != std::string::npos && text.find_first_not_of("0123456789", comma + 1) != comma + 4)
    text[comma] = '.';
  if (text.starts_with('0') && text.find_first_of("123456789") == std::string::npos)
    return parse_size('1' + text) ? std::optional<std::uint64_t>(0) : std::nullopt;
  return parse_size(text);
}

}  // namespace twinfold::detail
