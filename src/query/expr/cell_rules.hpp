// What `group` means by a missing cell, a date and a bad value, on either device.
#pragma once
#include <string>
#include <string_view>

#include "columns/column.hpp"
#include "columns/zone_table.hpp"
#include "twinfold/mapreduce/side_data.hpp"

namespace twinfold::detail {

/// A column of a batch.
struct column_input {
  std::uint32_t column = 0;
  /// Of dates and timestamps that are stored as integers, and otherwise 0.
  std::int64_t units_per_day = 0;
  bool is_utc = false;    ///< Those integers count in UTC, and not on some zone's clocks.
  bool is_clock = false;  ///< Its text is a time of day, with no date.
};

struct cell_rules {
  side_data<char> missing_markers = {};  ///< As for `is_among_markers`.
  side_data<char> date_format = {};
  bool is_text_source = true;  ///< False where only a null is missing.
  zone_table zone = {};        ///< Of `--timezone`.

  TWINFOLD_HOST_DEVICE bytes markers() const {
    return {missing_markers.data(), missing_markers.size()};
  }
  TWINFOLD_HOST_DEVICE bytes format() const { return {date_format.data(), date_format.size()}; }

  TWINFOLD_HOST_DEVICE bool is_missing(const column_view& column, std::size_t row) const {
    return is_text_source ? is_marker(column.cell(row)) : column.is_null(row);
  }

  TWINFOLD_HOST_DEVICE bool is_marker(bytes cell) const {
    constexpr std::size_t longest_mark = 4;
    if (cell.empty()) return true;
    const auto is_solid = [](char byte) { return byte > ' ' && byte < 0x7F; };
    const bool is_bare = is_solid(cell[0]) && is_solid(cell[cell.size() - 1]);
    return !(is_bare && cell.size() > longest_mark && missing_markers.empty()) &&
           spells_marker(cell);
  }

  /// For a row that is not missing. Returns false where it holds no date.
  TWINFOLD_HOST_DEVICE bool read(const column_view& column, const column_input& input,
                                 std::size_t row, date_time& date) const {
    if (input.units_per_day == 0) return read(column.cell(row), input.is_clock, date);
    const std::int64_t units = column.ordinal(row);
    if (!date_time::can_hold(units, input.units_per_day)) return false;
    date = date_time::after_1970(units, input.units_per_day);
    date.has_offset = input.is_utc;
    return date.year >= 0 && date.year <= 9999 && (!zone.is_set() || zone.place(date));
  }
  TWINFOLD_HOST_DEVICE bool read(bytes cell, bool is_clock, date_time& date) const {
    if (is_clock) return read_clock(cell, date);
    return read_date(cell, format(), date) && (!zone.is_set() || zone.place(date));
  }

  /// The units in a second of a number that is a date, or 0 where numbers are no dates.
  std::int64_t unix_units() const { return format() == "%s" ? 1 : format() == "%Q" ? 1000 : 0; }

 private:
  TWINFOLD_HOST_DEVICE __attribute__((noinline)) bool spells_marker(bytes cell) const {
    cell = strip_spaces(cell);
    return marks_missing(cell) || is_among_markers(cell, markers());
  }
};

}  // namespace twinfold::detail
