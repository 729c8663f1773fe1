// Finds the shortest decimals of many floats at once.
#pragma once
#include "columns/cpu/decimal_column.hpp"

namespace twinfold::detail {

/// Writes the digits of all rows, if each is a decimal of `places` that is too short to have a
/// rival. Prices and measurements are.
bool read_short_floats(const column_view& column, std::size_t rows, unsigned places,
                       digit_columns& out);

/// Writes the digits and places of those rows that it can, which for doubles of usual size is
/// nearly all, and leaves the others unread.
void read_any_floats(const column_view& column, std::size_t rows, digit_columns& out);

}  // namespace twinfold::detail
