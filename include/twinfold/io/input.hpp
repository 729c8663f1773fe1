// Inputs: sources, and the records to cut them into. Several sources are read as one, in order.
// A folder stands for its files. Text may be packed with gzip or zstd, and no record may be longer
// than 256 MiB, or than a quarter of the limit on memory. docs/reading.md and docs/formats.md have
// the rules.
#pragma once
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include "twinfold/core/bytes.hpp"
#include "twinfold/io/row.hpp"
#include "twinfold/io/source.hpp"

namespace twinfold {
namespace detail {

class input_plan;
using shared_plan = std::shared_ptr<const input_plan>;

shared_plan plan_items(std::vector<source> sources, std::size_t item_size);

}  // namespace detail

/// Records of the type that a job's `map` takes. Files and memory can be run over many times,
/// a pipe once.
template <class Record>
class input {
 public:
  explicit input(detail::shared_plan plan) : plan_(std::move(plan)) {}

  friend const detail::input_plan& plan_of(const input& records) { return *records.plan_; }

 private:
  detail::shared_plan plan_;
};

struct text_options {
  /// A name that iconv knows, for sources with no byte order mark. Empty for UTF-8.
  std::string encoding = {};
};

/// Every line, empty ones too, without its line end.
input<bytes> lines(std::vector<source> sources, const text_options& options = {});
inline input<bytes> lines(source one, const text_options& options = {}) {
  return lines(std::vector{std::move(one)}, options);
}

/// Every run of bytes between ASCII white space.
input<bytes> words(std::vector<source> sources, const text_options& options = {});
inline input<bytes> words(source one, const text_options& options = {}) {
  return words(std::vector{std::move(one)}, options);
}

/// Items that lie in the sources as they would in an array.
template <class Item>
input<Item> items(std::vector<source> sources) {
  static_assert(std::is_trivially_copyable_v<Item> && alignof(Item) <= 16,
                "Items must be trivially copyable and aligned to at most 16 bytes.");
  static_assert(!std::is_same_v<Item, bytes> && !std::is_same_v<Item, row>,
                "Items must hold their data; read text with lines, words or rows.");
  return input<Item>(detail::plan_items(std::move(sources), sizeof(Item)));
}
template <class Item>
input<Item> items(source one) {
  return items<Item>(std::vector{std::move(one)});
}

/// The items of an array, which must outlive the runs that read it.
template <std::ranges::contiguous_range Array>
auto items(const Array& array) {
  using item = std::ranges::range_value_t<Array>;
  return items<item>(source::memory({reinterpret_cast<const char*>(std::ranges::data(array)),
                                     std::ranges::size(array) * sizeof(item)}));
}

enum class decimal_mark { point, comma };
enum class escape_style { none, backslash };
enum class unnamed_column { first, last };
/// The access logs of Apache and nginx. `combined` has the referer and the user agent too.
enum class log_format { common, combined };

struct table_options {
  /// Detected for each file, among comma, semicolon, tab and bar, where it is not given.
  std::optional<char> delimiter = {};
  /// False makes `"` an ordinary character.
  bool quoting = true;
  /// False makes the first row data, and names the columns "1", "2" and so on.
  bool header = true;
  /// As in `text_options`.
  std::string encoding = {};

  /// Fields lie between runs of spaces and tabs, as in web logs, and `\"` in quotes is a quote.
  bool split_at_blanks = false;
  /// The lines above each file's header. Where it is not given, a title or notes are detected.
  std::optional<std::uint64_t> skip = {};
  /// The lines at the end of each file, counted from the last that is not blank.
  std::uint64_t skip_footer = 0;
  /// Lines that start with this are left out.
  std::string comment = {};
  /// Rows may differ in length, so long as they have the selected columns.
  bool ragged = false;
  /// Cells lose the spaces around them.
  bool trim = false;
  /// Rows of the wrong length, and those that the job fails on, are left out and counted in the
  /// run's statistics. `map` then runs at least twice for each row.
  bool skip_bad_rows = false;

  /// Of all number columns. Where it is not given, it is settled for each column of each file.
  std::optional<decimal_mark> decimal = {};
  /// A currency or unit that numbers may have, of up to 14 bytes. Settled likewise where empty.
  std::string symbol = {};
  /// More texts that mark a missing number, in any letter case.
  std::vector<std::string> missing = {};

  /// With `backslash`, `\"` is a quote, as MySQL writes it. Detected for each file where it is not
  /// given.
  std::optional<escape_style> escape = {};
  /// The column that has no name where the header is one field short of every row.
  std::optional<unnamed_column> unnamed = {};
  /// Where a job is given no column by name, a first row that is plainly data is read as data.
  /// False keeps it as the header. `rows` always keeps it, since it is told no names.
  bool detect_header = true;

  /// A file may lack a column that another has, and its cells there are missing.
  bool allow_missing_columns = false;

  /// The names of all columns, for files that have no header.
  std::vector<std::string> names = {};
  /// Reads the files as access logs, whose columns docs/reading.md lists.
  std::optional<log_format> log = {};
};

/// The rows of delimited text, Parquet or JSON. Later files' columns are matched to the first's by
/// name.
class table_input : public input<row> {
 public:
  using input::input;

  /// The selected columns: at first, all. None where no source holds a row. To list all of JSON's,
  /// the first call reads the files.
  std::vector<std::string> columns() const;

  /// Positions in `columns()`. `names` is tried whole as a name, then as a comma list of names or
  /// of numbers from 1. A name that matches none exactly may differ in letter case, spaces around
  /// it and a `#` in front. Throws input_error for a name that no column has, or that two share.
  /// In JSON a name must match exactly, and it is the run that throws where no line has it.
  std::vector<std::size_t> find_columns(std::string_view names) const;

  /// The same rows with only the columns `texts` and then `numbers`; the rest cost next to nothing.
  /// The latter are also read as numbers, far faster than `map` could, for `row::number`.
  table_input select(const std::vector<std::size_t>& texts,
                     const std::vector<std::size_t>& numbers = {}) const;
};

/// Reads the first header, and so may throw input_error.
table_input rows(std::vector<source> sources, const table_options& options = {});
inline table_input rows(source one, const table_options& options = {}) {
  return rows(std::vector{std::move(one)}, options);
}

}  // namespace twinfold
