#pragma once
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "columns/zone_table.hpp"

namespace twinfold::detail {

/// The seconds by which a named zone is ahead of UTC, at a time in seconds from 1970. It may be
/// slow. Python has its own, since it may have zones where the system has none.
using zone_rules = std::function<int(const std::string& zone, std::int64_t seconds)>;

/// One zone's offsets, asked for once for each day that has no change. Without `rules` they are the
/// system's. Any thread may call, and gets an input_error for a zone that is not known.
class zone_offsets {
 public:
  zone_offsets(std::string zone, zone_rules rules);

  int minutes_at(std::int64_t utc_seconds) const;

 private:
  struct alignas(8) known_day {
    std::int32_t day = 0;
    std::int16_t minutes = 0;
    std::int16_t is_set = 0;
  };

  std::string zone_;
  zone_rules rules_;
  mutable std::array<std::atomic<known_day>, 1 << 15> days_ = {};
};

/// For a `zone_table`, from the system's zones. Throws usage_error for a zone that is not known.
std::vector<zone_change> changes_of(const std::string& zone);

}  // namespace twinfold::detail
