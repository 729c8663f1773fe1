// Reads dates and times, on either device: those of ISO 8601, and others by a format.
#pragma once
#include <cstdint>

#include "columns/number_style.hpp"
#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {

inline constexpr std::int64_t seconds_per_day = 86'400;
inline constexpr std::int64_t nanoseconds_per_second = 1'000'000'000;

/// The years 0 to 9999, in seconds from 1970.
inline constexpr std::int64_t first_second = -62'167'219'200, last_second = 253'402'300'799;
/// Steps of time are counted from this Monday, 2000-01-03, as in DuckDB and TimescaleDB.
inline constexpr std::int64_t origin_of_steps = 946'857'600;

struct floor_division {
  std::int64_t quotient;
  std::int64_t remainder;
};

TWINFOLD_HOST_DEVICE inline floor_division divide_down(std::int64_t count, std::int64_t unit) {
  const std::int64_t rest = count % unit;
  return {count / unit - (rest < 0 ? 1 : 0), rest + (rest < 0 ? unit : 0)};
}

/// As it was written, in the Gregorian calendar.
struct date_time {
  int year = 0;
  int month = 1;
  int day = 1;
  int hour = 0;
  int minute = 0;
  int second = 0;
  int nanosecond = 0;
  int offset_minutes = 0;
  bool has_time = false;
  bool has_offset = false;

  /// Whether `after_1970` can take them: up to about 30,000 years to either side.
  TWINFOLD_HOST_DEVICE static bool can_hold(std::int64_t units, std::int64_t units_per_day) {
    constexpr std::int64_t most_days = 11'000'000;
    return units / units_per_day >= -most_days && units / units_per_day <= most_days;
  }

  TWINFOLD_HOST_DEVICE static date_time after_1970(std::int64_t units, std::int64_t units_per_day) {
    // Counted from a 1st of March that starts a cycle of 400 years, long before all others.
    constexpr int cycles_before = 100, days_per_cycle = 146'097, days_to_1970 = 719'468;
    const auto [whole_days, rest] = divide_down(units, units_per_day);
    const auto quarter_days =
        4 * static_cast<unsigned>(whole_days + days_to_1970 + cycles_before * days_per_cycle) + 3;
    const unsigned in_century = quarter_days % days_per_cycle | 3;
    const unsigned in_year = in_century % 1461 / 4;
    const unsigned months = (5 * in_year + 2) / 153;
    date_time found{.year = static_cast<int>(quarter_days / days_per_cycle * 100 +
                                             in_century / 1461 + months / 10) -
                            400 * cycles_before,
                    .month = static_cast<int>((months + 2) % 12 + 1),
                    .day = static_cast<int>(in_year - (153 * months + 2) / 5 + 1)};
    if (units_per_day == 1) return found;
    const std::int64_t nanoseconds =
        rest * (seconds_per_day * nanoseconds_per_second / units_per_day);
    const auto seconds = static_cast<int>(nanoseconds / nanoseconds_per_second);
    found.hour = seconds / 3600;
    found.minute = seconds / 60 % 60;
    found.second = seconds % 60;
    found.nanosecond = static_cast<int>(nanoseconds % nanoseconds_per_second);
    return found;
  }

  TWINFOLD_HOST_DEVICE int days_in_month() const {
    const bool is_leap = year % 4 == 0 && (year % 100 != 0 || year % 400 == 0);
    return month == 2 ? (is_leap ? 29 : 28) : 30 + (month + month / 8) % 2;
  }

  TWINFOLD_HOST_DEVICE bool is_valid() const {
    return month >= 1 && month <= 12 && day >= 1 && day <= days_in_month() && hour <= 23 &&
           minute <= 59 && second <= 60;
  }

  /// From a Wednesday before the year 0. Years start in March here, so that a leap day comes last.
  TWINFOLD_HOST_DEVICE word days() const {
    const auto years = static_cast<unsigned>(year + 400 - (month <= 2 ? 1 : 0));
    const auto months = static_cast<unsigned>(month + (month <= 2 ? 9 : -3));
    return 365 * years + years / 4 - years / 100 + years / 400 + (153 * months + 2) / 5 +
           static_cast<unsigned>(day - 1);
  }

  /// Monday is 1.
  TWINFOLD_HOST_DEVICE int weekday() const { return static_cast<int>((days() + 2) % 7) + 1; }

  /// The Thursday of its week, whose year is that week's in ISO 8601.
  TWINFOLD_HOST_DEVICE date_time thursday() const {
    return after_1970(days_after_1970() + 4 - weekday(), 1);
  }
  TWINFOLD_HOST_DEVICE int day_of_year() const {
    return static_cast<int>(days() - date_time{.year = year}.days()) + 1;
  }
  TWINFOLD_HOST_DEVICE int week() const { return (thursday().day_of_year() + 6) / 7; }
  TWINFOLD_HOST_DEVICE int quarter() const { return (month + 2) / 3; }

  TWINFOLD_HOST_DEVICE std::int64_t days_after_1970() const {
    return static_cast<std::int64_t>(days() - date_time{.year = 1970}.days());
  }
  /// As its own clock shows them, whatever its offset.
  TWINFOLD_HOST_DEVICE std::int64_t local_seconds() const {
    return days_after_1970() * seconds_per_day + (hour * 60 + minute) * 60 + second;
  }

  /// From the start of `days`, in UTC. A time with no offset is taken for that.
  TWINFOLD_HOST_DEVICE word seconds() const {
    return days() * 86'400 + static_cast<word>((hour * 60 + minute - offset_minutes) * 60 + second);
  }

  TWINFOLD_HOST_DEVICE std::int64_t seconds_after_1970() const {
    return static_cast<std::int64_t>(seconds() - date_time{.year = 1970}.seconds());
  }

  /// The same as `seconds` in tenths of a microsecond, the finest that a word holds.
  TWINFOLD_HOST_DEVICE word ticks() const {
    return seconds() * 10'000'000 + static_cast<word>(nanosecond / 100);
  }
};

/// Takes the parts of a date from the front of a text. Each step says whether it found its part.
class date_scanner {
 public:
  TWINFOLD_HOST_DEVICE explicit date_scanner(bytes text) : rest_(text) {}

  TWINFOLD_HOST_DEVICE const date_time& found() const { return found_; }

  TWINFOLD_HOST_DEVICE bool scan_iso() {
    if (!(digits(4, 4, found_.year) && take('-') && digits(2, 2, found_.month) && take('-') &&
          digits(2, 2, found_.day)))
      return false;
    if (rest_.empty()) return found_.is_valid();
    found_.has_time = true;
    if (!(take('T') || take(' ') || take('t')) || !digits(1, 2, found_.hour)) return false;
    if (take(':')) {
      if (!digits(2, 2, found_.minute)) return false;
      if (take(':') && (!digits(2, 2, found_.second) || ((take('.') || take(',')) && !fraction())))
        return false;
    }
    take(' ');
    return (rest_.empty() || offset()) && rest_.empty() && found_.is_valid();
  }

  /// `format` is as `checked_date_format` leaves it.
  TWINFOLD_HOST_DEVICE bool scan(bytes format) {
    for (std::size_t i = 0; i < format.size(); ++i) {
      if (!(format[i] == '%' ? field(format[++i]) : take(format[i]))) return false;
      if (format[i] == ' ') rest_ = strip_front(rest_, ' ');
    }
    return (half_of_day_ < 0 || settle_half_of_day()) && rest_.empty() && found_.is_valid();
  }

  /// Like 9:30, 21:30:05.25 or 9:30 PM, on the first day of 1970. A stopwatch's hours may pass 23.
  TWINFOLD_HOST_DEVICE bool scan_clock() {
    found_ = {.year = 1970, .has_time = true};
    if (!(digits(1, 5, found_.hour) && take(':') && digits(2, 2, found_.minute))) return false;
    if (take(':') && (!digits(2, 2, found_.second) || ((take('.') || take(',')) && !fraction())))
      return false;
    take(' ');
    return (rest_.empty() || (field('p') && settle_half_of_day())) && rest_.empty() &&
           found_.minute <= 59 && found_.second <= 60;
  }

 private:
  TWINFOLD_HOST_DEVICE bool settle_half_of_day() {
    if (found_.hour < 1 || found_.hour > 12) return false;
    found_.hour = found_.hour % 12 + 12 * half_of_day_;
    return true;
  }

  TWINFOLD_HOST_DEVICE bool unix_time(std::int64_t per_second) {
    constexpr std::size_t most_digits_of_time = 15;
    const bool is_before_1970 = take('-');
    const bytes whole = take_digits(rest_);
    if (whole.empty() || whole.size() > most_digits_of_time || (take('.') && !fraction()))
      return false;
    std::int64_t count = 0;
    for (const char digit : whole) count = 10 * count + (digit - '0');
    const std::int64_t part =
        (count % per_second * nanoseconds_per_second + found_.nanosecond) / per_second;
    const auto [carry, nanosecond] =
        divide_down(is_before_1970 ? -part : part, nanoseconds_per_second);
    const std::int64_t seconds = (is_before_1970 ? -count : count) / per_second + carry;
    if (seconds < first_second || seconds > last_second) return false;
    found_ = date_time::after_1970(seconds, seconds_per_day);
    found_.nanosecond = static_cast<int>(nanosecond);
    found_.has_time = found_.has_offset = true;
    return true;
  }

  TWINFOLD_HOST_DEVICE bool take(char wanted) { return take_char(rest_, wanted); }

  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE bool digits(std::size_t least, std::size_t most,
                                                          int& value) {
    std::size_t count = 0;
    for (value = 0; count < most && count < rest_.size() && is_digit(rest_[count]); ++count)
      value = 10 * value + (rest_[count] - '0');
    rest_ = {rest_.data() + count, rest_.size() - count};
    return count >= least;
  }

  TWINFOLD_HOST_DEVICE bool fraction() {
    const bytes all = take_digits(rest_);
    found_.nanosecond = 0;
    for (std::size_t i = 0; i < 9; ++i)
      found_.nanosecond = 10 * found_.nanosecond + (i < all.size() ? all[i] - '0' : 0);
    return !all.empty();
  }

  TWINFOLD_HOST_DEVICE bool offset() {
    found_.has_offset = true;
    if (take('Z') || take('z') || take_front(rest_, "UTC") || take_front(rest_, "GMT")) return true;
    const int sign = take('-') ? -1 : take('+') ? 1 : 0;
    int hours = 0;
    int minutes = 0;
    if (sign == 0 || !digits(2, 2, hours)) return false;
    if ((take(':') || (!rest_.empty() && is_digit(rest_[0]))) && !digits(2, 2, minutes))
      return false;
    found_.offset_minutes = sign * (hours * 60 + minutes);
    return hours <= 23 && minutes <= 59;
  }

  /// One of `names`, which each end in a space, whole or by its first three letters.
  TWINFOLD_HOST_DEVICE bool name(bytes names, int& index) {
    std::size_t size = 0;
    while (size < rest_.size() && (rest_[size] | 0x20) >= 'a' && (rest_[size] | 0x20) <= 'z')
      ++size;
    const bytes letters = rest_.substr(0, size);
    rest_ = rest_.substr(size);
    index = 0;
    for (std::size_t begin = 0, end = 0; end < names.size(); ++end) {
      if (names[end] != ' ') continue;
      if ((size == 3 || size == end - begin) && size <= end - begin &&
          equal_but_for_case(letters, names.substr(begin, size)))
        return true;
      begin = end + 1;
      ++index;
    }
    return false;
  }

  TWINFOLD_HOST_DEVICE bool field(char letter) {
    int index = 0;
    found_.has_time |= letter == 'H' || letter == 'I';
    switch (letter) {
      case 'Y': return digits(4, 4, found_.year);
      case 'y':
        if (!digits(2, 2, index)) return false;
        found_.year = index + (index < 69 ? 2000 : 1900);  // As in POSIX.
        return true;
      case 'm': return digits(1, 2, found_.month);
      case 'd': return digits(1, 2, found_.day);
      case 'H':
      case 'I': return digits(1, 2, found_.hour);
      case 'M': return digits(1, 2, found_.minute);
      case 'S': return digits(1, 2, found_.second);
      case 'f': return fraction();
      case 'z': return offset();
      case 's': return unix_time(1);
      case 'Q': return unix_time(1000);
      case 'p': return name("am pm ", half_of_day_);
      case 'a': return name("monday tuesday wednesday thursday friday saturday sunday ", index);
      case 'b':
        if (!name("january february march april may june july august september october november "
                  "december ",
                  index))
          return false;
        found_.month = index + 1;
        return true;
      default: return take(letter);
    }
  }

  bytes rest_;
  date_time found_;
  int half_of_day_ = -1;
};

/// Reads `cell` by `format` where there is one, and failing that as ISO.
TWINFOLD_HOST_DEVICE __attribute__((noinline)) inline bool read_date(bytes cell, bytes format,
                                                                     date_time& date) {
  if (cell.empty()) return false;
  if (!is_digit(cell[0]) || !is_digit(cell[cell.size() - 1])) cell = strip_spaces(cell);
  if (date_scanner scanner(cell); !format.empty() && scanner.scan(format)) {
    date = scanner.found();
    return true;
  }
  date_scanner scanner(cell);
  const bool is_date = scanner.scan_iso();
  date = scanner.found();
  return is_date;
}

TWINFOLD_HOST_DEVICE __attribute__((noinline)) inline bool read_clock(bytes cell, date_time& time) {
  date_scanner scanner(strip_spaces(cell));
  const bool is_clock = scanner.scan_clock();
  time = scanner.found();
  return is_clock;
}

}  // namespace twinfold::detail
