#pragma once
#include <string>
#include <string_view>

#include "formats/csv/layout.hpp"

namespace twinfold::detail {

/// The one of `,` `;` tab and `|` that fits the sample best; `syntax` gives all else. Throws
/// input_error, naming `file`, where two fit equally well.
char detect_delimiter(std::string_view sample, row_syntax syntax, bool may_have_notes,
                      const std::string& file);

}  // namespace twinfold::detail
