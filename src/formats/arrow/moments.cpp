#include "formats/arrow/moments.hpp"

#include <fmt/compile.h>

#include <algorithm>
#include <chrono>
#include <cstdlib>
#include <utility>

#include "core/digits.hpp"
#include "query/map/dates.hpp"

namespace twinfold::arrow {
namespace {

using detail::int128;

constexpr std::int64_t seconds_per_day = 86'400;
constexpr std::int64_t billion = 1'000'000'000;
/// As far as std::chrono's years go, to either side of 1970.
constexpr std::int64_t most_days = 11'000'000;

/// The quotient rounded down, and what is left.
std::pair<std::int64_t, std::int64_t> divide(std::int64_t count, std::int64_t unit) {
  const std::int64_t rest = count % unit;
  return rest < 0 ? std::pair(count / unit - 1, rest + unit) : std::pair(count / unit, rest);
}

char* print_two(char before, std::int64_t number, char* out) {
  out[0] = before;
  out[1] = static_cast<char>('0' + number / 10);
  out[2] = static_cast<char>('0' + number % 10);
  return out + 3;
}

char* print_day(std::int64_t days, char* out) {
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(days))};
  out = fmt::format_to(out, FMT_COMPILE("{:04}"), static_cast<int>(date.year()));
  out = print_two('-', static_cast<unsigned>(date.month()), out);
  return print_two('-', static_cast<unsigned>(date.day()), out);
}

char* print_time(std::int64_t seconds, std::int64_t nanoseconds, char* out) {
  *out++ = static_cast<char>('0' + seconds / 36'000);
  *out++ = static_cast<char>('0' + seconds / 3600 % 10);
  out = print_two(':', seconds % 60, print_two(':', seconds / 60 % 60, out));
  if (nanoseconds == 0) return out;
  *out = '.';
  return detail::print_fraction(static_cast<detail::word>(nanoseconds) * 10 * billion, out + 1);
}

}  // namespace

zone_offsets::zone_offsets(std::string zone, zone_rules rules)
    : zone_(std::move(zone)), rules_(std::move(rules)) {}

int zone_offsets::minutes_at(std::int64_t seconds) const {
  const auto day = static_cast<std::int32_t>(divide(seconds, seconds_per_day).first);
  std::atomic<known_day>& slot = days_[static_cast<std::uint32_t>(day) % days_.size()];
  constexpr std::int16_t changes = 2;
  known_day known = slot.load(std::memory_order_relaxed);
  if (known.is_set == 0 || known.day != day) {
    const int at_start = rules_(zone_, day * seconds_per_day);
    const bool is_steady = at_start == rules_(zone_, (day + 1) * seconds_per_day - 1);
    known = {day, static_cast<std::int16_t>(at_start / 60), is_steady ? std::int16_t{1} : changes};
    slot.store(known, std::memory_order_relaxed);
  }
  return known.is_set == changes ? rules_(zone_, seconds) / 60 : known.minutes;
}

char* print_moment(std::int64_t units, const type& kind, const zone_offsets* offsets, char* out) {
  const auto [utc_days, rest] = divide(units, kind.units_per_day);
  if (std::abs(utc_days) > most_days) return fmt::format_to(out, "{}", units);
  if (kind.meaning == meaning::date) return print_day(utc_days, out);

  const std::int64_t per_second = kind.units_per_day / seconds_per_day;
  const std::int64_t nanoseconds = rest % per_second * (billion / per_second);
  if (kind.meaning == meaning::time_of_day) return print_time(rest / per_second, nanoseconds, out);

  const std::int64_t utc = utc_days * seconds_per_day + rest / per_second;
  const int ahead = offsets != nullptr ? offsets->minutes_at(utc) : 0;
  const auto [days, seconds] = divide(utc + std::int64_t{60} * ahead, seconds_per_day);
  out = print_day(days, out);
  *out = 'T';
  out = print_time(seconds, nanoseconds, out + 1);
  if (offsets == nullptr) return out;
  out = print_two(ahead < 0 ? '-' : '+', std::abs(ahead) / 60, out);
  return print_two(':', std::abs(ahead) % 60, out);
}

std::optional<std::int64_t> read_moment(std::string_view text, const type& kind,
                                        std::string_view date_format) {
  detail::date_time date;
  if (kind.meaning == meaning::time_of_day || !read_date(text, date_format, date) ||
      (kind.meaning == meaning::date && date.has_time))
    return std::nullopt;
  const auto seconds =
      static_cast<std::int64_t>(date.seconds() - detail::date_time{.year = 1970}.seconds());
  const int128 nanoseconds = int128{seconds} * billion + date.nanosecond;
  const std::int64_t unit = seconds_per_day * billion / kind.units_per_day;
  const auto units = static_cast<std::int64_t>(nanoseconds / unit);
  return int128{units} * unit == nanoseconds ? std::optional(units) : std::nullopt;
}

}  // namespace twinfold::arrow
