// How every part of `group` finds a cell, and what it means by a missing or a bad one.
#pragma once
#include <cstdint>

#include "query/map/dates.hpp"
#include "twinfold/mapreduce/job.hpp"

namespace twinfold::detail {

/// For a cell whose `scale` is `invalid` or `out_of_range`.
TWINFOLD_HOST_DEVICE void refuse_number(bytes cell, std::int32_t scale, auto& emit,
                                        bool text_would_do = false) {
  if (scale == fixed_point::invalid && text_would_do)
    emit.fail(cell, "that is not a number",
              "Correct the cell, or declare it with --missing. If the column does not hold "
              "numbers, put :text or :date after its name.");
  else if (scale == fixed_point::invalid)
    emit.fail(cell, "that is not a number",
              "Correct the cell. If that text marks a missing value, declare it with --missing.");
  else
    emit.fail(cell, "that number is out of range",
              "A number may have up to 1000 digits, and an exponent from -400 to 400.");
}

/// Where a job's rows have a column: among their texts, or among the numbers that follow those.
struct cell_place {
  std::uint32_t index = 0;
  bool is_number = false;

  bool operator==(const cell_place&) const = default;
};

/// What a query needs to know of its table to read a cell.
struct cell_rules {
  std::uint32_t text_columns = 0;
  side_data<char> missing_markers = {};  ///< As for `is_among_markers`.
  side_data<char> date_format = {};
  bool has_markers = true;  ///< False where only the empty cell is missing.

  TWINFOLD_HOST_DEVICE bytes cell(row cells, cell_place place) const {
    return cells[place.is_number ? text_columns + place.index : place.index];
  }
  /// Null for a place among the texts.
  TWINFOLD_HOST_DEVICE static const fixed_point* number(row cells, cell_place place) {
    return place.is_number ? &fixed_point_in(cells, place.index) : nullptr;
  }
  TWINFOLD_HOST_DEVICE __attribute__((noinline)) bool is_missing(bytes cell) const {
    const auto is_solid = [](char byte) { return byte > ' ' && byte < 0x7F; };
    constexpr std::size_t longest_mark = 4;
    if (cell.empty() || !has_markers) return cell.empty();
    if (!is_solid(cell[0]) || !is_solid(cell[cell.size() - 1])) [[unlikely]]
      cell = strip_spaces(cell);
    return (cell.size() <= longest_mark && marks_missing(cell)) ||
           is_among_markers(cell, {missing_markers.data(), missing_markers.size()});
  }
  TWINFOLD_HOST_DEVICE bool read(bytes cell, date_time& date) const {
    return read_date(cell, {date_format.data(), date_format.size()}, date);
  }
  TWINFOLD_HOST_DEVICE void refuse_as_date(bytes cell, auto& emit) const {
    refuse_date(cell, {date_format.data(), date_format.size()}, emit);
  }
};

}  // namespace twinfold::detail
