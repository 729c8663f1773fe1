// Finds the places where a `quote_style` matters, and rewrites them as RFC 4180 has them.
#pragma once
#include <string>
#include <string_view>

#include "formats/csv/layout.hpp"

namespace twinfold::detail {

/// The offset of the first backslash before a quote, a delimiter or a line end, or npos.
std::size_t find_escaped_separator(std::string_view text, char delimiter);

/// The offset of the first delimiter that spaces and a quote follow, or npos.
std::size_t find_padded_quote(std::string_view text, char delimiter);

/// Whether a backslash in `text` may escape anything. One at its end may.
bool has_escapes(std::string_view text, char delimiter);

/// Whether `append_plain_row` could change any row of `text`.
bool needs_rewriting(std::string_view text, const row_syntax& syntax);

/// Appends `row`, which has no line end, with plain quotes and no escapes. A backslash before a
/// byte that MySQL does not escape stays, as in `\N` or `C:\temp`.
void append_plain_row(std::string_view row, const row_syntax& syntax, std::string& out);

}  // namespace twinfold::detail
