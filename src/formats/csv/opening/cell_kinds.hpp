// What a cell looks like, as evidence of whether its row is a header.
#pragma once
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace twinfold::detail {

enum class cell_kind : std::uint8_t {
  missing,  ///< Also mere punctuation, like `-` or `?`.
  text,
  code,  ///< Text with a digit in it.
  date,  ///< Or a time, or an address like 10.0.0.1.
  year,
  digits,  ///< Any other bare whole number, which could still be a name.
  number,  ///< With a sign, a decimal mark or a symbol.
};

inline bool is_words(cell_kind kind) { return kind == cell_kind::text || kind == cell_kind::code; }
inline bool is_numeric(cell_kind kind) { return kind >= cell_kind::year; }
inline bool is_typed(cell_kind kind) { return kind >= cell_kind::date; }

/// `markers` are more texts for a missing value, as `is_among_markers` takes them.
cell_kind kind_of_cell(std::string_view cell, std::string_view markers);

struct column_kind {
  /// What most of its cells are: `number` for numbers of mixed kinds, and `text` where none leads.
  cell_kind kind = cell_kind::missing;
  bool is_filled = false;  ///< In most rows.
};

/// Of the first `width` columns of `rows`.
std::vector<column_kind> kinds_of_columns(std::span<const std::span<const cell_kind>> rows,
                                          std::size_t width);

/// How a row stands to the columns of a table.
struct row_fit {
  row_fit(std::span<const cell_kind> row, std::span<const column_kind> columns);

  std::size_t names = 0;   ///< Cells that are not the numbers or dates which their column holds.
  std::size_t values = 0;  ///< Those that are, but for years.
  /// Of the values, those that hardly ever name a column: dates, and numbers that are not bare.
  std::size_t plain_values = 0;
  std::size_t years = 0;  ///< Above other numbers.
};

}  // namespace twinfold::detail
