#pragma once
#include <string_view>

#include "formats/csv/layout.hpp"
#include "twinfold/io/input.hpp"

namespace twinfold::detail {

struct detected_quotes {
  quote_style style;
  /// Nothing has shown whether a backslash escapes a quote.
  bool doubts_backslashes = false;
};

/// The style under which the fewest bytes of `sample` lie in rows that are misquoted or of an
/// unusual width. Of equals, the plainer wins. `syntax` gives all else.
detected_quotes detect_quotes(std::string_view sample, row_syntax syntax,
                              const table_options& options);

}  // namespace twinfold::detail
