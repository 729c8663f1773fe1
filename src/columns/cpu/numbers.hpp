#pragma once
#include <cstddef>

#include "columns/cpu/decimal_column.hpp"
#include "twinfold/io/row.hpp"

namespace twinfold::detail {

/// One column of a batch: every `cell_step`-th span, and every `number_step`-th number.
struct number_column {
  const char* text;
  const field_span* cells;
  std::size_t cell_step;
  fixed_point* numbers;
  std::size_t number_step;
  std::size_t rows;
  const number_style& style;
};

/// Gives each cell what `read_fixed_point` would, several times faster.
void read_numbers(const number_column& column);

/// For spanned text. Writes the digits and places of the cells that are plain decimals of up to 18
/// digits, and leaves the others unread.
void read_digits(const column_view& column, std::size_t rows, digit_columns& out);

}  // namespace twinfold::detail
