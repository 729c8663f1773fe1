#include "columns/time_zones.hpp"

#include <cctz/time_zone.h>

#include <utility>

#include "columns/date_time.hpp"
#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

zone_offsets::zone_offsets(std::string zone, zone_rules rules)
    : zone_(std::move(zone)), rules_(std::move(rules)) {
  if (date_time fixed; read_date("1970-01-01T00:00 " + zone_, {}, fixed))
    rules_ = [fixed](const std::string& /*zone*/, std::int64_t /*seconds*/) {
      return 60 * fixed.offset_minutes;
    };
  // cctz would take a path for a name, and the name may come from a file.
  const bool is_name = !zone_.starts_with('/') && zone_.find_first_of(".:") == std::string::npos;
  if (cctz::time_zone known; !rules_ && is_name && cctz::load_time_zone(zone_, &known))
    rules_ = [known](const std::string& /*zone*/, std::int64_t seconds) {
      return known.lookup(cctz::time_point<cctz::seconds>(cctz::seconds(seconds))).offset;
    };
}

int zone_offsets::minutes_at(std::int64_t utc_seconds) const {
  if (!rules_)
    throw input_error({}, "the time zone " + quote_for_message(zone_) + " is not known",
                      "Install tzdata, or give the column UTC or an offset like +01:00.");
  const auto day = static_cast<std::int32_t>(divide_down(utc_seconds, seconds_per_day).quotient);
  std::atomic<known_day>& slot = days_[static_cast<std::uint32_t>(day) % days_.size()];
  constexpr std::int16_t changes = 2;
  known_day known = slot.load(std::memory_order_relaxed);
  if (known.is_set == 0 || known.day != day) {
    const int at_start = rules_(zone_, day * seconds_per_day);
    const bool is_steady = at_start == rules_(zone_, (day + 1) * seconds_per_day - 1);
    known = {day, static_cast<std::int16_t>(at_start / 60), is_steady ? std::int16_t{1} : changes};
    slot.store(known, std::memory_order_relaxed);
  }
  return known.is_set == changes ? rules_(zone_, utc_seconds) / 60 : known.minutes;
}

// A time that the clocks show twice is its first; one that they skip is as if they had not.
std::int64_t zone_offsets::to_utc(std::int64_t local_seconds) const {
  const auto with_offset_of = [&](std::int64_t time) {
    return local_seconds - std::int64_t{60} * minutes_at(time);
  };
  const std::int64_t before = with_offset_of(local_seconds - seconds_per_day);
  const std::int64_t after = with_offset_of(local_seconds + seconds_per_day);
  return with_offset_of(before) != before && with_offset_of(after) == after ? after : before;
}

}  // namespace twinfold::detail
