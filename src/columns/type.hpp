// What a column holds, as Arrow describes that.
#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "columns/column.hpp"

namespace twinfold::detail {

/// What an integer stands for. Dates and timestamps count from 1970.
enum class meaning { plain, flag, date, time_of_day, timestamp, duration, period };

struct column_type {
  /// From a format string of Arrow's C interface.
  explicit column_type(std::string_view spelled = "n");

  bool is_text() const { return detail::is_text(stored); }
  bool is_number() const {
    return stored != storage::other && !is_text() && means == meaning::plain;
  }
  bool has_date() const { return means == meaning::date || means == meaning::timestamp; }
  /// A point in time, which can be compared but not added.
  bool is_temporal() const {
    return has_date() || means == meaning::time_of_day || means == meaning::period;
  }

  /// Of values that lie as this type says.
  column_view view_of(const void* values) const {
    return {.stored = stored,
            .scale = -places,
            .width = width,
            .values = static_cast<const char*>(values)};
  }

  std::string format;
  storage stored = storage::other;
  std::size_t width = 0;  ///< The bytes of a value, an offset or a view.
  bool is_utf8 = false;
  meaning means = meaning::plain;
  std::int64_t units_per_day = 1;
  std::string zone;
  std::string frequency;  ///< Of a period, as pandas spells it.
  int precision = 0;
  int places = 0;
};

struct field {
  std::string name;
  column_type values;
  std::optional<column_type> indices = {};  ///< Where the values are in a dictionary.
  bool is_ordered = false;                  ///< The dictionary's order is that of its values.
  std::string metadata = {};                ///< As the C interface encodes it.
  bool holds_numbers = false;  ///< For spanned text, like 007, that may be read as numbers too.
};

}  // namespace twinfold::detail
