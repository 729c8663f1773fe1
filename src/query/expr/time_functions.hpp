// Dates and times as the numbers that expressions hold them as, on either device.
#pragma once
#include "query/expr/node.hpp"

namespace twinfold::expr {

TWINFOLD_HOST_DEVICE inline value time_value(const date_time& date, time_reading reading) {
  const std::int64_t local = date.local_seconds();
  if (reading == time_reading::whole_day && (local % seconds_per_day != 0 || date.nanosecond != 0))
    return unreadable();
  if (reading <= time_reading::whole_day) return integer(date.days_after_1970());
  const std::int64_t seconds = reading == time_reading::instant ? date.seconds_after_1970() : local;
  if (date.nanosecond == 0) return integer(seconds);
  return without_trailing_zeros(
      fixed_point_at(int128{seconds} * nanoseconds_per_second + date.nanosecond, -9));
}

/// Returns false for a number that is not within the years 0 to 9999. `unit` is its seconds.
TWINFOLD_HOST_DEVICE inline bool to_date_time(const value& count, std::int64_t unit,
                                              date_time& date) {
  std::int64_t whole = 0;
  std::int64_t nanosecond = 0;
  if (!to_count(count, whole)) {
    const value below = divide_whole(count, integer(1), division_part::multiple_below);
    if (!to_count(below, whole)) return false;
    value rest = add_numbers(count, below, true);
    rest.scale += 9;
    if (!to_count(divide_whole(rest, integer(1), division_part::quotient), nanosecond))
      return false;
  }
  if (whole < first_second / unit || whole > last_second / unit) return false;
  date = date_time::after_1970(whole, seconds_per_day / unit);
  date.nanosecond = static_cast<int>(nanosecond);
  return true;
}

TWINFOLD_HOST_DEVICE inline int part_of(const date_time& date, date_part part) {
  switch (part) {
    case date_part::year: return date.year;
    case date_part::quarter: return date.quarter();
    case date_part::month: return date.month;
    case date_part::week: return date.week();
    case date_part::day: return date.day;
    case date_part::day_of_year: return date.day_of_year();
    case date_part::iso_weekday: return date.weekday();
    default: return date.thursday().year;
  }
}

/// A day that the month lacks becomes its last.
TWINFOLD_HOST_DEVICE inline value add_months(date_time date, std::int64_t months) {
  const auto [year, month] = divide_down(12 * date.year + date.month - 1 + months, 12);
  if (year < 0 || year > 9999) return out_of_range();
  date.year = static_cast<int>(year);
  date.month = static_cast<int>(month) + 1;
  date.day = date.day < date.days_in_month() ? date.day : date.days_in_month();
  return integer(date.days_after_1970());
}

}  // namespace twinfold::expr
