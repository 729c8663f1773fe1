#pragma once
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "formats/bytes/byte_source.hpp"
#include "formats/csv/layout.hpp"
#include "formats/csv/opening/table_hints.hpp"
#include "formats/csv/source_log.hpp"
#include "twinfold/io/input.hpp"

namespace twinfold::detail {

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
  bool has_header = false;
  std::uint64_t header_line = 0;  ///< Or that of the first row.
  std::uint64_t data_start = 0;
  std::uint64_t first_line = 1;  ///< The line at `data_start`.

  std::string storage = {};     ///< Like "gzip, UTF-16LE".
  std::uint64_t bare_rows = 0;  ///< Skipped before `data_start`.
  struct {
    std::uint64_t start = 0;
    std::uint64_t line = 0;
  } first_bare_row = {};
  /// Rows above the header that were taken for notes: the line of the first, its text, how many.
  struct {
    std::uint64_t line = 0;
    std::string first;
    std::size_t count = 0;
  } notes = {};

  row_syntax syntax() const { return {layout.dialect, splits_at_blanks, comment}; }
};

/// Up to `sample_size` bytes from `data_start` on.
std::string_view sample_of(const open_source& source);

/// Decompresses and decodes, steps over a BOM, and refuses what is plainly not text.
open_source open_text(const source& origin, record_kind kind, const std::string& encoding);

/// Also settles the dialect and reads the header. Leaves the selected columns to the caller.
/// The delimiter of `earlier`, a file of the same input, is kept where it gives as many fields.
open_source open_table(const source& origin, const table_options& options, const table_hints& hints,
                       std::size_t longest = longest_record, const open_source* earlier = nullptr);

/// How `table` is read, and its sample, for a rank that cannot open it.
std::string pack_start(const open_source& table);
/// A table that has only that sample.
open_source unpack_start(std::string_view packed, const std::string& name);

}  // namespace twinfold::detail
