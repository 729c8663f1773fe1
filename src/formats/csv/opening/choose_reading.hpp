// Scores the ways to read a sample: each delimiter, with its best quote style and header row.
#pragma once
#include <optional>
#include <string>
#include <string_view>

#include "formats/csv/opening/detect_quotes.hpp"
#include "formats/csv/opening/table_hints.hpp"

namespace twinfold::detail {

struct reading {
  char delimiter = ',';
  detected_quotes quotes = {};
  std::size_t table_start = 0;  ///< The offset of the first row below any title or notes.
};

struct reading_choice {
  std::string_view sample;
  row_syntax syntax;  ///< But for the delimiter and the quote style.
  std::string_view missing;
  const table_options& options;
  const table_hints& hints;

  reading with_delimiter(char delimiter) const;
  /// The same, where that gives the table `width` columns.
  std::optional<reading> with_width(char delimiter, std::size_t width) const;
  /// Of `,` `;` tab `|` and Ctrl-A. Throws input_error, naming `file`, where two fit equally well.
  reading best(const std::string& file) const;
};

}  // namespace twinfold::detail
