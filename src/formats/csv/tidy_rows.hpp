// The scanners know one kind of text: rows that end in LF or CRLF, with single delimiters and no
// comments. Any other is rewritten so on the host, in place, and keeps its line numbers.
#pragma once
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "formats/csv/layout.hpp"

namespace twinfold::detail {

bool needs_tidying(std::string_view rows, const row_syntax& syntax, bool has_odd_returns);

struct tidied_rows {
  struct moved_row {
    std::size_t to;
    std::size_t from;
  };

  std::size_t size = 0;
  /// Each row that has moved further than the one before it.
  std::vector<moved_row> moves;
  /// Where a line has been left empty, since it is split at blanks and leaves a quote open.
  std::vector<std::size_t> unclosed_lines;
};

/// `rows` must end in a line end.
tidied_rows tidy_rows(std::span<char> rows, const row_syntax& syntax);

struct joined_line {
  std::size_t size;
  bool has_unclosed_quote;
};

/// Writes the fields of `line` that blanks part with one space between them, and `\"` in quotes as
/// `""`. `out` may be at `line` or before it.
joined_line join_with_spaces(std::string_view line, bool quoting, char* out);

}  // namespace twinfold::detail
