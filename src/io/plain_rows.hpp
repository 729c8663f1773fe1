// Reads rows a byte at a time: for headers, for samples and for messages.
#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/layout.hpp"

namespace twinfold::detail {

struct row_shape {
  std::size_t size = 0;  ///< With its line end.
  bool has_line_end = false;
  bool is_blank = true;  ///< Empty, or nothing but delimiters.
  std::size_t fields = 1;
  std::size_t stray_quotes = 0;
  std::optional<std::size_t> unclosed_quote;  ///< Its offset; it opens the last field.
};

/// The first row of `text`.
row_shape measure_row(std::string_view text, dialect rules);

/// The cells of one whole row.
std::vector<std::string> split_row(std::string_view row, dialect rules);

/// The delimiters of the first row, as offsets.
std::vector<std::size_t> find_delimiters(std::string_view text, dialect rules);

}  // namespace twinfold::detail
