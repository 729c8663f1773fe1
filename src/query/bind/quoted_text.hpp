#pragma once
#include <optional>
#include <string>
#include <string_view>

namespace twinfold::detail {

/// Takes from `rest` the quote that starts it, up to the next that is not doubled, and returns what
/// is between. Nothing where it is never closed, and `rest` is then as it was.
inline std::optional<std::string> take_quoted_text(std::string_view& rest) {
  std::string inside;
  for (std::size_t at = 1; at < rest.size(); ++at) {
    if (rest[at] == rest[0] && !rest.substr(++at).starts_with(rest[0])) {
      rest.remove_prefix(at);
      return inside;
    }
    inside += rest[at];
  }
  return std::nullopt;
}

}  // namespace twinfold::detail
