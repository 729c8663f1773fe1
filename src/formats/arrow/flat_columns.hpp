// A table's columns as plain arrays, each with an item for every row.
#pragma once
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "columns/time_zones.hpp"
#include "formats/arrow/table.hpp"

namespace twinfold::arrow {

/// For numbers and flags. A null is NaN.
void copy_floats(const table& rows, std::size_t column, std::span<double> out);

/// For integers, dates, times and flags, whose bits are kept. Returns whether there was a null,
/// which is the least integer.
bool copy_integers(const table& rows, std::size_t column, std::span<std::int64_t> out);

/// For any column. Returns its different values as text, and writes each row's place among them, or
/// -1 for a null.
std::vector<std::string> copy_codes(const table& rows, std::size_t column,
                                    const detail::zone_rules& zones, std::span<std::int64_t> out);

/// One column in one piece of memory.
struct flat_array {
  column_type type;
  std::shared_ptr<const void> values;
  std::size_t size = 0;
};

/// A column of integers or floats where `place` says, or else on the host. A null is NaN. Throws
/// usage_error for another type, and for a null among integers.
flat_array flatten(const table& rows, std::size_t column, std::optional<gpu::array_place> place);

}  // namespace twinfold::arrow
