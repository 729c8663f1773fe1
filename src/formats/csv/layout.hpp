#pragma once
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "columns/number_style.hpp"

namespace twinfold::detail {

inline constexpr std::size_t longest_record = std::size_t{256} << 20;
inline constexpr std::size_t most_columns = 100'000;

enum class record_kind : std::uint8_t { lines, words, rows, items };

/// What a line may hold and still be empty. Old DOS programs end a file with Ctrl-Z.
TWINFOLD_HOST_DEVICE constexpr bool is_blank(char byte) {
  return byte == ' ' || byte == '\t' || byte == '\x1A';
}

struct dialect {
  char delimiter = '\n';
  bool quoting = false;

  bool operator==(const dialect&) const = default;
};

/// How a file's quoting departs from RFC 4180.
struct quote_style {
  bool has_backslashes = false;  ///< They escape the next byte, as MySQL writes them.
  bool is_padded = false;        ///< Spaces may stand around a cell's quotes.

  bool operator==(const quote_style&) const = default;
};

/// How a file's rows are written. `tidy_rows` leaves them in the dialect alone.
struct row_syntax {
  detail::dialect dialect;
  bool splits_at_blanks = false;
  std::string_view comment = {};
  quote_style quotes = {};
  /// Rows that are no data wherever they stand: the header, and a line of dashes under it.
  std::string_view header = {};
  std::string_view underline = {};

  bool is_comment(std::string_view line) const {
    return !comment.empty() && line.starts_with(comment);
  }
  /// An escaped delimiter needs quotes, even where the file has none.
  detail::dialect tidied_dialect() const {
    return {dialect.delimiter, dialect.quoting || quotes.has_backslashes};
  }
  bool quotes_may_span_lines() const { return dialect.quoting && !splits_at_blanks; }
};

/// The numbers of fields that a row may have.
struct row_widths {
  std::uint32_t usual = 1;
  std::uint32_t least = 1;
  std::uint32_t most = 1;
  bool widest_ends_empty = false;  ///< A row of `most` must be a shorter one and a delimiter.
  bool keeps_empty = false;        ///< A row of empty cells is data, if its width is right.

  bool operator==(const row_widths&) const = default;
};

/// What a column of an access log is made of: `[time zone]`, or `"method path protocol"`.
enum class field_part : std::uint32_t { whole, time, zone, method, path, protocol };

/// One column that the job sees.
struct selected_column {
  std::uint32_t field = 0;  ///< Its place in the file's rows.
  /// The first selected column with this field. Quoting is undone in place, and so only once.
  std::uint32_t first_use = 0;
  /// For a `field` from `first_constant` on: its one cell, among the layout's constants.
  std::uint32_t constant_begin = 0;
  std::uint32_t constant_end = 0;
  field_part part = field_part::whole;

  static constexpr std::uint32_t first_constant = 1U << 31;
  TWINFOLD_HOST_DEVICE bool is_constant() const { return field >= first_constant; }

  bool operator==(const selected_column&) const = default;
};

/// All that a scanner needs to know of a source. The defaults read lines: rows of one field.
struct record_layout {
  record_kind kind = record_kind::lines;
  detail::dialect dialect = {};
  row_widths widths = {};
  std::vector<selected_column> selected = std::vector<selected_column>(1);
  /// The cells of columns that the file lacks. A scanner puts them right after its text.
  std::string constants = {};
  bool trims = false;
  /// A cell like `"a \"b\""` is an error, since nothing has shown what a backslash means here.
  bool doubts_backslashes = false;
  /// One for each of the last selected columns, which are read as numbers.
  std::vector<number_style> styles = {};
  std::string missing = {};  ///< More markers, as `is_among_markers` takes them.
  std::size_t item_size = 1;
  /// For a job that takes column batches: the place of each of their columns among `selected`. The
  /// scanners then read no numbers.
  std::vector<std::uint32_t> batch_columns = {};

  std::size_t numbers_to_read() const { return batch_columns.empty() ? styles.size() : 0; }

  bool operator==(const record_layout&) const = default;
};

}  // namespace twinfold::detail
