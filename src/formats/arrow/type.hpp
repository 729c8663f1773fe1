#pragma once
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "formats/typed_source.hpp"

namespace twinfold::arrow {

/// How values lie in their buffers.
enum class storage {
  other,  ///< Lists, structs and all else that is not read.
  nulls,
  bits,
  signed_integers,
  unsigned_integers,
  floats,
  decimals,
  offset_text,
  viewed_text,
  fixed_text,
};

/// What a signed integer counts.
enum class meaning { plain, date, time_of_day, timestamp, duration };

struct type {
  /// From one of the C interface's format strings.
  explicit type(std::string_view spelled = "n");

  detail::value_kind kind() const;
  bool is_text() const { return kind() == detail::value_kind::text; }

  std::string format;
  arrow::storage storage = storage::other;
  std::size_t width = 0;  ///< The bytes of a value, or of an offset.
  bool is_utf8 = false;

  arrow::meaning meaning = meaning::plain;
  std::int64_t units_per_day = 1;
  std::string zone;

  int precision = 0;
  int scale = 0;
};

struct field {
  std::string name;
  type values;
  std::optional<type> indices = {};  ///< Where the values are in a dictionary.
  std::int64_t flags = 0;
  std::string metadata = {};  ///< As the C interface encodes it.
};

}  // namespace twinfold::arrow
