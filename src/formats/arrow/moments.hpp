// Between Arrow's dates and times, which are counts from 1970, and ISO text.
#pragma once
#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "formats/arrow/type.hpp"

namespace twinfold::arrow {

/// The seconds by which a zone is ahead of UTC, at a time in seconds from 1970. The standard
/// library that we build with has no zones, so the caller's are used. It may be slow.
using zone_rules = std::function<int(const std::string& zone, std::int64_t seconds)>;

/// One zone's offsets, asked for once for each day that has no change.
class zone_offsets {
 public:
  zone_offsets(std::string zone, zone_rules rules);

  /// Any thread may call it.
  int minutes_at(std::int64_t seconds) const;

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

inline constexpr std::size_t longest_moment = 64;

/// Returns the end. A timestamp with a zone is in its local time, and needs `offsets`.
char* print_moment(std::int64_t units, const type& kind, const zone_offsets* offsets, char* out);

/// For a date or a timestamp. Nothing where `text` is not one, or is finer than the type.
std::optional<std::int64_t> read_moment(std::string_view text, const type& kind,
                                        std::string_view date_format);

}  // namespace twinfold::arrow
