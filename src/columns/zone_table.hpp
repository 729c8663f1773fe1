// One time zone's changes of offset, for either device.
#pragma once
#include <cstdint>

#include "columns/date_time.hpp"
#include "twinfold/mapreduce/side_data.hpp"

namespace twinfold::detail {

struct zone_change {
  std::int64_t utc_seconds;
  std::int64_t minutes_ahead;  ///< From then on.
};

/// The time in UTC at which a zone's clocks show `local_seconds`. A time that they show twice is
/// its first; one that they skip is as if they had not.
TWINFOLD_HOST_DEVICE std::int64_t utc_of(std::int64_t local_seconds, const auto& zone) {
  const auto with_offset_of = [&](std::int64_t time) {
    return local_seconds - std::int64_t{60} * zone.minutes_at(time);
  };
  const std::int64_t before = with_offset_of(local_seconds - seconds_per_day);
  const std::int64_t after = with_offset_of(local_seconds + seconds_per_day);
  return with_offset_of(before) != before && with_offset_of(after) == after ? after : before;
}

struct zone_table {
  /// The changes are listed to the year 2440. Later ones repeat those of 400 years before.
  static constexpr std::int64_t end_of_list = 14'831'769'600, cycle = 146'097 * seconds_per_day;

  /// The first holds from the start of time. With none, there is no zone.
  side_data<zone_change> changes = {};

  TWINFOLD_HOST_DEVICE bool is_set() const { return !changes.empty(); }

  TWINFOLD_HOST_DEVICE int minutes_at(std::int64_t utc_seconds) const {
    if (utc_seconds >= end_of_list)
      utc_seconds = end_of_list - cycle + (utc_seconds - end_of_list) % cycle;
    const zone_change* found = changes.data();
    for (std::size_t left = changes.size(); left > 1; left -= left / 2)
      found += found[left / 2].utc_seconds <= utc_seconds ? left / 2 : 0;
    return static_cast<int>(found->minutes_ahead);
  }

  /// A time with an offset becomes what the zone's clocks showed then, and one without is taken to
  /// be that. Returns false where it leaves the years 0 to 9999.
  TWINFOLD_HOST_DEVICE __attribute__((noinline)) bool place(date_time& time) const {
    if (!time.has_offset) {
      const std::int64_t local = time.local_seconds();
      time.offset_minutes = static_cast<int>((local - utc_of(local, *this)) / 60);
      time.has_offset = true;
      return true;
    }
    const int ahead = minutes_at(time.seconds_after_1970());
    const std::int64_t local = time.seconds_after_1970() + 60 * ahead;
    const int nanosecond = time.nanosecond;
    time = date_time::after_1970(local, seconds_per_day);
    time.nanosecond = nanosecond;
    time.offset_minutes = ahead;
    time.has_time = time.has_offset = true;
    return local >= first_second && local <= last_second;
  }
};

}  // namespace twinfold::detail
