#pragma once
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "formats/bytes/byte_source.hpp"
#include "formats/csv/header_probe.hpp"
#include "formats/csv/layout.hpp"
#include "formats/csv/opening/cell_kinds.hpp"
#include "formats/csv/opening/table_hints.hpp"
#include "formats/csv/source_log.hpp"
#include "twinfold/io/input.hpp"

namespace twinfold::jsonl {
struct picking;
}

namespace twinfold::detail {

struct sample_filter;

/// All that is guessed is guessed from this many bytes, since a pipe cannot be read twice.
inline constexpr std::size_t sample_size = std::size_t{1} << 20;

/// A source whose start has been read, so that its records can be shared out.
struct open_source {
  std::shared_ptr<byte_source> bytes;
  std::shared_ptr<source_log> log = {};
  std::size_t index = 0;  ///< Among the sources that the user gave.
  record_layout layout = {};
  bool splits_at_blanks = false;
  std::string comment = {};
  bool skips_bad_rows = false;
  std::size_t longest = longest_record;  ///< The most bytes that a record may have.

  std::vector<std::string> columns = {};  ///< All of a table's; none where it has no row.
  std::size_t part_columns = 0;           ///< The last of those, which are parts of a log's fields.
  bool has_header = false;
  bool has_given_names = false;   ///< They stand for a header.
  std::uint64_t header_line = 0;  ///< Or that of the first row.
  std::uint64_t data_start = 0;
  std::uint64_t first_line = 1;  ///< The line at `data_start`.

  std::string storage = {};     ///< Like "gzip, UTF-16LE".
  std::uint64_t bare_rows = 0;  ///< Skipped before `data_start`.
  struct {
    std::uint64_t start = 0;
    std::uint64_t line = 0;
  } first_bare_row = {};

  quote_style quotes = {};
  bool quotes_are_text = false;  ///< In the file, though tidying may add some.
  /// As written, for messages. Empty where it is longer than the sample, or is a directive.
  std::string first_row = {};
  header_probe header = {};  ///< Set where its repeats are left out, as is the next.
  std::string underline = {};
  std::optional<unnamed_column> unnamed = {};
  bool is_header_short = false;  ///< By one field, and it is not known which.
  std::vector<column_kind> kinds = {};
  struct {
    std::uint64_t line = 0;
    std::string remedy;
  } units = {};
  /// The last bytes, where the sample reaches them.
  std::optional<std::string> ending = {};
  std::uint64_t footer_lines = 0;  ///< That have been cut off.
  const sample_filter* filter = nullptr;
  /// What the user should hear of its start, by line.
  std::vector<std::pair<std::uint64_t, std::string>> warnings = {};

  /// Of the columns that are among `layout.constants`.
  std::vector<std::string> constant_names = {};

  /// Set for the lines of a JSON table.
  std::shared_ptr<jsonl::picking> json = {};
  /// Its rows have been picked from such lines, and its chunks have an anchor for each of those.
  bool is_picked = false;

  std::size_t field_count() const { return columns.size() - part_columns; }

  row_syntax syntax() const {
    return {{layout.dialect.delimiter, layout.dialect.quoting && !quotes_are_text},
            splits_at_blanks,
            comment,
            quotes,
            header.text,
            underline};
  }
};

/// Up to `sample_size` bytes from `data_start` on.
std::string_view sample_of(const open_source& source);

/// Without the last line, where that may be cut off.
std::string_view whole_lines(std::string_view sample);

/// Without its last character, if it has all of `size` bytes and so may have been cut in that.
std::string_view whole_characters(std::string_view text, std::size_t size);

/// Decompresses and decodes, steps over a BOM, and refuses what is plainly not text.
open_source open_text(const source& origin, record_kind kind, const std::string& encoding);

/// Also settles the dialect and reads the header. Leaves the selected columns to the caller.
/// It is read like `earlier`, a file of the same input, where that fits. The kind of its layout is
/// `lines` for JSON, and `items` for Parquet that starts an input.
open_source open_table(const source& origin, const table_options& options, const table_hints& hints,
                       std::size_t longest = longest_record, const open_source* earlier = nullptr);

/// How `table` is read, and its sample, for a rank that cannot open it.
std::string pack_start(const open_source& table);
/// A table that has only that sample.
open_source unpack_start(std::string_view packed, const std::string& name);

}  // namespace twinfold::detail
