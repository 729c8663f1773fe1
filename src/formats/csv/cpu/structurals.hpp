// The vector passes over text, on the best instruction set that the processor has.
#pragma once
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "formats/csv/header_probe.hpp"
#include "formats/csv/layout.hpp"

namespace twinfold::detail {

struct text_counts {
  std::uint64_t line_ends = 0;
  bool has_quotes = false;
  bool has_odd_returns = false;  ///< A CR that no LF follows.
  bool has_header = false;       ///< As a line of its own, though maybe in quotes.

  text_counts& operator+=(const text_counts& other) {
    line_ends += other.line_ends;
    has_odd_returns = has_odd_returns || other.has_odd_returns;
    has_quotes = has_quotes || other.has_quotes;
    has_header = has_header || other.has_header;
    return *this;
  }
};

/// `text` is followed by `line_end_lookahead` bytes of its source.
text_counts count_text(std::string_view text, const header_probe& header = {});

/// As `text.find(part, from)`, but ASCII letters may be in either case.
std::size_t find_any_case(std::string_view text, std::string_view part, std::size_t from = 0);

/// The passes below read up to this many bytes past the text, and write as many structurals too
/// many.
inline constexpr std::size_t structural_slack = 64;

struct row_structurals {
  std::size_t structurals = 0;
  std::size_t rows = 0;      ///< The structurals that are line feeds.
  bool has_escapes = false;  ///< Some field may have more after its first closing quote.
  bool may_have_returns = true;
  bool has_text_after_quote = true;  ///< Not just a doubled quote.
};

/// Writes the position of each delimiter and line feed outside quotes. `text` starts a row.
row_structurals index_rows(std::string_view text, dialect rules, std::uint32_t* structurals);

/// `text` starts a row.
bool has_quoted_line_feed(std::string_view text, char delimiter);

/// Both take lines that are split at blanks, and end in LF or CRLF. This one returns the size of
/// the first few that have one space between their fields, and nothing else to tidy.
std::size_t size_of_tidy_lines(std::string_view lines, bool quoting);

/// The size of the first few lines, and of their copy.
struct squeezed_lines {
  std::size_t read = 0;
  std::size_t written = 0;
};
/// Copies the first few lines with one space between their fields. It stops at one that has a
/// backslash or an open quote. `out` must have room for all lines and the slack.
squeezed_lines squeeze_blanks(std::string_view lines, bool quoting, char* out);

/// Writes where each word begins and ends, in turn, and returns the number of structurals.
std::size_t index_words(std::string_view text, std::uint32_t* structurals);

}  // namespace twinfold::detail
