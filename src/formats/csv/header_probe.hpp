#pragma once
#include <array>
#include <cstddef>
#include <string>
#include <string_view>

namespace twinfold::detail {

/// The offset of the first line of `rows` that is `line` and lies from `from` to `end`, or npos. It
/// may follow a byte order mark, and the ends of `rows` count as those of lines.
std::size_t find_line(std::string_view rows, std::string_view line, std::size_t from = 0,
                      std::size_t end = std::string_view::npos);

/// A header to look for: by two neighbouring bytes that the rows seldom have, and then as a whole.
struct header_probe {
  header_probe() = default;
  header_probe(std::string_view header, std::string_view rows);

  /// Whether it is a line of `rows` whose `pair` starts from `begin` to `end`.
  bool is_at(std::string_view rows, std::size_t begin, std::size_t end) const;

  std::string text;
  std::array<char, 2> pair = {'\0', '\xFF'};
  std::size_t pair_offset = 0;
};

}  // namespace twinfold::detail
