#pragma once
#include <string>
#include <string_view>

namespace twinfold::detail {

/// The delimiter that fits `sample` best, or a comma where its first row has none. Throws
/// input_error, for `file`, where two fit equally well.
char detect_delimiter(std::string_view sample, bool quoting, const std::string& file);

/// `sample` from its first row that holds more than delimiters.
std::string_view skip_blank_rows(std::string_view sample, char delimiter);

}  // namespace twinfold::detail
