// Switches on a column's storage once, and hands a loop a reader that the compiler can see through.
// A reader gives any value for a row that is null.
#pragma once
#include "columns/column.hpp"

namespace twinfold::detail {

/// Calls loop(read), where read(row) gives `column.cell(row)`.
TWINFOLD_DETAIL_INLINE void with_cells(const column_view& column, auto&& loop) {
  const char* const values = column.values;
  const char* const text = column.text;
  const std::size_t width = column.width;
  if (column.stored == storage::spanned_text && !column.is_dictionary()) {
    loop([=](std::size_t row) {
      const auto [begin, end] = load_as<field_span>(values + row * width);
      return bytes(text + begin, end - begin);
    });
  } else if (column.stored == storage::viewed_text && !column.is_dictionary() &&
             !column.may_have_nulls()) {
    loop([&column, values](std::size_t row) { return column.viewed(values + 16 * row); });
  } else {
    loop([&column](std::size_t row) { return column.is_null(row) ? bytes() : column.cell(row); });
  }
}

/// Reads `rows` integers of `width` bytes, which are returned as they are where they have eight.
const std::int64_t* widen_integers(const char* values, std::size_t width, bool is_signed,
                                   std::size_t rows, std::int64_t* space);

/// Sets a bit for each code that is 0, in as many words as `rows` take.
void mark_zeros(const std::uint32_t* codes, std::size_t rows, word* bits);

/// Writes table[value - base] for each value, or 0 where that is not below `size`. `table[size]`
/// must be 0.
void look_up_offsets(const std::int64_t* values, std::size_t rows, word base,
                     const std::uint32_t* table, std::size_t size, std::uint32_t* found);

/// The `ordinal` of each row: in `space`, or else where they lie.
const std::int64_t* read_ordinals(const column_view& column, std::size_t rows, std::int64_t* space);

/// Writes the rows that are null, and returns how many. A NaN is not looked for.
std::size_t list_nulls(const column_view& column, std::size_t rows, std::uint32_t* nulls);

}  // namespace twinfold::detail
