// Inputs: sources, and the records to cut them into. Several sources are read as one, in order.
// No record may be longer than 256 MiB.
#pragma once
#include <cstddef>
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

/// Every line, empty ones too, without its LF or CRLF. A UTF-8 BOM is dropped.
input<bytes> lines(std::vector<source> sources);
inline input<bytes> lines(source one) { return lines(std::vector{std::move(one)}); }

/// Every run of bytes between ASCII white space. A UTF-8 BOM is dropped.
input<bytes> words(std::vector<source> sources);
inline input<bytes> words(source one) { return words(std::vector{std::move(one)}); }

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

struct table_options {
  /// Detected for each file, among comma, semicolon, tab and bar, where it is not given.
  std::optional<char> delimiter = {};
  /// False makes `"` an ordinary character.
  bool quoting = true;
  /// False makes the first row data, and names the columns "1", "2" and so on.
  bool header = true;
};

/// The rows of delimited text. Later files' columns are matched to the first's by name.
class table_input : public input<row> {
 public:
  using input::input;

  /// The selected columns: at first, all. None where no source holds a row.
  std::vector<std::string> columns() const;

  /// Positions in `columns()`. `names` is tried whole as a name, then as a comma list of names or
  /// of numbers from 1. Throws input_error for a name that no column has, or that two share.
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
