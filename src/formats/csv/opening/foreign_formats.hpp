// Files that are not delimited text. Each is refused by name, with a way to convert it.
#pragma once
#include <optional>

#include "formats/bytes/byte_source.hpp"

namespace twinfold::detail {

/// For a file that could be read, but not along with those before it.
[[noreturn]] void refuse_other_format(const std::string& name, std::string_view format);

/// Throws input_error for a format that its first bytes give away, before any decoding.
void refuse_known_formats(byte_source& bytes);

/// Throws input_error for UTF-16 that has no byte order mark and has not been decoded.
void refuse_wide_text(byte_source& text);

/// Throws input_error where `start` is that of XML, or of no text at all.
void refuse_other_text(const std::string& name, std::string_view start,
                       std::optional<char> delimiter);

}  // namespace twinfold::detail
