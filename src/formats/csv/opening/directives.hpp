// Formats that describe themselves in lines that start with `#`: the W3C's and Zeek's logs, and
// GFF.
#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/layout.hpp"

namespace twinfold::detail {

/// All such a file's lines with a `#` are comments, and its first other row is data.
struct directives {
  char delimiter = '\t';
  bool splits_at_blanks = false;
  std::vector<std::string> names = {};  ///< GFF has none.
  std::uint64_t lines_before_names = 0;
};

/// Nothing unless the start of `sample` has them, and its rows agree. `syntax` has the delimiter
/// only if `is_delimiter_given`.
std::optional<directives> read_directives(std::string_view sample, row_syntax syntax,
                                          bool is_delimiter_given);

}  // namespace twinfold::detail
