// The rule of quotes.hpp for text that has not been tidied, and so may have any `quote_style`.
#pragma once
#include "formats/csv/find_any_of.hpp"
#include "formats/csv/layout.hpp"
#include "formats/csv/quotes.hpp"

namespace twinfold::detail {

struct text_state {
  quote_state quotes = quote_state::may_open;
  bool follows_quote = false;
  bool follows_backslash = false;  ///< One that is not escaped itself.

  /// Moves past `byte`. A delimiter or line end parts cells if `is_between_cells` after it.
  void advance(char byte, dialect rules, quote_style style) {
    const bool is_quoted = quotes == quote_state::quoted;
    const bool is_escaped = follows_backslash && (is_quoted || byte != '\r');
    const bool is_padding = style.is_padded && byte == ' ' && !follows_quote;
    follows_backslash = style.has_backslashes && byte == '\\' && !is_escaped;
    follows_quote = byte == '"' && byte != rules.delimiter;
    if (is_escaped || (follows_quote && !rules.quoting))
      quotes = is_quoted ? quote_state::quoted : quote_state::in_text;
    else if (!is_padding)
      quotes = next_state(quotes, byte, rules.delimiter);
  }

  /// The offset of the next byte from `from` on that could change the state.
  std::size_t next_to_matter(std::string_view text, std::size_t from, char delimiter) const {
    if (is_between_cells() || follows_backslash) return from;
    return find_any_of(text, from, '"', '\\', '\n', '\r', delimiter);
  }

  bool is_between_cells() const { return quotes == quote_state::may_open; }
};

}  // namespace twinfold::detail
