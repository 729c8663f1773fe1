// A line ends in LF, CRLF, CR CR LF, or a CR that is part of neither of those: a bare one.
#pragma once
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "formats/csv/find_any_of.hpp"

namespace twinfold::detail {

/// The bytes after a CR that decide whether it is bare.
inline constexpr std::size_t line_end_lookahead = 2;

/// Reads `line_end_lookahead` bytes past `at`.
inline bool is_bare_return(const char* at) {
  return at[0] == '\r' && at[1] != '\n' && (at[1] != '\r' || at[2] != '\n');
}

/// The size of the line end that `text` starts with, or 0.
inline std::size_t line_end_size(std::string_view text) {
  if (text.starts_with('\n')) return 1;
  if (!text.starts_with('\r')) return 0;
  return text.starts_with("\r\n") ? 2 : text.starts_with("\r\r\n") ? 3 : 1;
}

struct line_extent {
  std::size_t size = 0;  ///< Without its end.
  std::size_t end_size = 0;

  std::size_t whole_size() const { return size + end_size; }
};

inline line_extent first_line_of(std::string_view text) {
  const std::size_t size = find_any_of(text, 0, '\n', '\r');
  return {size, line_end_size(text.substr(size))};
}

std::uint64_t count_line_ends(std::string_view text);

struct line_run {
  std::size_t size = 0;
  std::uint64_t lines = 0;
};

/// The first `size` bytes of `text` and the lines that end in them, but no more than up to the end
/// of `most` lines. The rest of `text` tells which CRs are bare.
line_run first_lines(std::string_view text, std::size_t size,
                     std::uint64_t most = ~std::uint64_t{0});

/// The whole lines at the start of `text` that start with `prefix`; none where that is empty.
line_run leading_comments(std::string_view text, std::string_view prefix);

/// `text` without the blanks and line ends at its end.
std::string_view without_blank_end(std::string_view text);

}  // namespace twinfold::detail
