// Reads rows a byte at a time: for headers, for samples and for messages.
#pragma once
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "formats/csv/layout.hpp"

namespace twinfold::detail {

struct row_shape {
  std::size_t size = 0;      ///< With its line end.
  std::size_t end_size = 0;  ///< Of that line end; 0 where the text ends first.
  bool is_blank = true;      ///< A comment, or nothing but delimiters, or nothing but blanks.
  std::size_t fields = 1;
  std::size_t stray_quotes = 0;               ///< Those in the middle of a cell, closing ones too.
  std::optional<std::size_t> unclosed_quote;  ///< Its offset; it opens the last field.
};

/// The first row of `text`.
row_shape measure_row(std::string_view text, const row_syntax& syntax);

/// The first row as `tidy_rows` would leave it, without its line end.
std::string plain_row(std::string_view text, const row_syntax& syntax);

/// The cells of the first row, which has no unclosed quote.
std::vector<std::string> split_row(std::string_view text, const row_syntax& syntax);

struct misquoted_cell {
  std::size_t field;
  std::size_t offset;
  std::size_t size;
};

/// The first cell of a `plain_row` that `is_misquoted`.
std::optional<misquoted_cell> find_misquoted_cell(std::string_view row,
                                                  const record_layout& layout);

/// The offsets of the first row's delimiters, but no more than `most_columns`.
std::vector<std::size_t> find_delimiters(std::string_view text, dialect rules,
                                         quote_style style = {});

}  // namespace twinfold::detail
