#include "columns/time_zones.hpp"

#include <cctz/time_zone.h>

#include <algorithm>
#include <optional>
#include <utility>

#include "columns/date_time.hpp"
#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

std::optional<cctz::time_zone> find_zone(const std::string& name) {
  if (date_time fixed; read_date("1970-01-01T00:00 " + name, {}, fixed) && fixed.has_offset)
    return cctz::fixed_time_zone(cctz::seconds(60 * fixed.offset_minutes));
  // cctz would take a path for a name, and the name may come from a file.
  const bool is_name = !name.starts_with('/') && name.find_first_of(".:") == std::string::npos;
  cctz::time_zone known;
  return is_name && cctz::load_time_zone(name, &known) ? std::optional(known) : std::nullopt;
}

cctz::time_point<cctz::seconds> time_at(std::int64_t seconds) {
  return cctz::time_point<cctz::seconds>(cctz::seconds(seconds));
}

}  // namespace

zone_offsets::zone_offsets(std::string zone, zone_rules rules)
    : zone_(std::move(zone)), rules_(std::move(rules)) {
  const bool is_offset = zone_ == "UTC" || zone_.find_first_of("+-") == 0;
  if (const auto known = rules_ && !is_offset ? std::nullopt : find_zone(zone_))
    rules_ = [known](const std::string& /*zone*/, std::int64_t seconds) {
      return known->lookup(time_at(seconds)).offset;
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

std::vector<zone_change> changes_of(const std::string& zone) {
  const std::optional<cctz::time_zone> known = find_zone(zone);
  if (!known)
    throw usage_error("the time zone " + quote_for_message(zone) + " is not known",
                      "Give a name like Europe/Berlin, for which tzdata must be installed, or UTC, "
                      "or an offset like +01:00.");
  std::vector<zone_change> changes;
  cctz::time_zone::civil_transition next;
  for (std::int64_t at = first_second - seconds_per_day; at < zone_table::end_of_list;) {
    changes.push_back({at, known->lookup(time_at(at)).offset / 60});
    if (!known->next_transition(time_at(at), &next)) break;
    at = std::max(at + 1, known->lookup(next.to).trans.time_since_epoch().count());
  }
  return changes;
}

}  // namespace twinfold::detail
