// The scanners know one kind of text: rows that end in LF or CRLF, with single delimiters, plain
// quotes, and no comments or headers. Any other is rewritten so on the host, and keeps its line
// numbers.
#pragma once
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/cpu/structurals.hpp"
#include "formats/csv/layout.hpp"

namespace twinfold::detail {

/// `counts` are those of `rows`, but need not cover a header in the first row.
bool needs_tidying(std::string_view rows, const row_syntax& syntax, const text_counts& counts);

struct tidied_rows {
  struct moved_row {
    std::size_t to;
    std::size_t from;
  };

  std::string text;
  /// Each row that has moved further than the one before it.
  std::vector<moved_row> moves;
  /// Where a line has been left empty, since it is split at blanks and leaves a quote open.
  std::vector<std::size_t> unclosed_lines;
  /// How often the header was left out, and where first.
  std::size_t headers = 0;
  std::size_t first_header = 0;
};

/// `rows` must end in a line end, and be padded.
tidied_rows tidy_rows(std::string_view rows, const row_syntax& syntax, const text_counts& counts);

struct joined_line {
  std::size_t size;
  bool has_unclosed_quote;
};

/// Writes the fields of `line` that blanks part with one space between them, and `\"` in quotes as
/// `""`. `out` may be at `line` or before it.
joined_line join_with_spaces(std::string_view line, bool quoting, char* out);

}  // namespace twinfold::detail
