#pragma once
#include <string_view>

#include "twinfold/io/input.hpp"

namespace twinfold::detail {

inline constexpr const char* delimiter_names = R"(one ASCII character, tab, space, \t or \001)";

/// Sets the delimiter that a user has named: a character, `tab`, `space`, or an escape like `\t`,
/// `\001` or `\x1f`. Returns false for any other text.
bool set_delimiter(std::string_view name, table_options& options);

}  // namespace twinfold::detail
