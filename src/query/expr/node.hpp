// The operations that expressions are compiled to. Types are settled by then, and are not kept.
#pragma once
#include <cstdint>

#include "query/expr/cell_rules.hpp"
#include "query/expr/values.hpp"

namespace twinfold::expr {

enum class value_type : std::uint8_t {
  number,
  flag,
  text,
  date,
  timestamp,  ///< As some clock shows it.
  instant,    ///< In UTC.
  time,       ///< Of the day.
};

enum class date_part : std::uint8_t {
  year,
  quarter,
  month,
  week,
  day,
  day_of_year,
  iso_weekday,
  iso_year
};

/// Each says what its `parameter` is, if it has one.
enum class op : std::uint8_t {
  constant,  ///< Its place among the constants.
  position,  ///< Of the row in the input.

  // These read their `input`.
  number_column,  ///< A power of ten to multiply by.
  text_column,    ///< A `missing_text`.
  time_column,    ///< A `time_reading`.

  // These decide for themselves what missing values and faults come to.
  both,
  either,
  is_missing,
  choose,
  coalesce,
  extreme,  ///< -1 for the least, and 1 for the greatest.

  compare,   ///< The accepted bits of `relation`.
  is_among,  ///< Its first constant, and from bit 32 their number. They are in order.
  add,
  subtract,
  multiply,
  divide_whole,  ///< A `division_part`.
  round,

  // These give doubles.
  divide,
  sqrt,
  ln,
  exp,
  pow,
  correlation,

  part_of_date,  ///< A `date_part`. This and the next take days.
  add_months,
  to_local,
  to_instant,

  parse_number,
  parse_flag,
  parse_time,  ///< A `time_reading`.
  print,       ///< The `value_type` of its operand.

  length,  ///< 1 to count bytes.
  trim,    ///< Bit 0 for the front, and bit 1 for the back.
  substring,
  split_part,
  starts_with,
  ends_with,
  contains,
  like,

  // Only the host has the rest.
  change_case,  ///< 1 for upper case.
  concat,
  replace,
  regexp_matches,  ///< These three have the place of their pattern.
  regexp_extract,
  regexp_replace,  ///< From bit 32, whether to replace all.
  rank_text,       ///< Joins a rank, a position and a text so that they sort. 1 reverses the rank.
  ranked_text,     ///< The text of such a one.
  find_row,        ///< A look-up table.
  gather,          ///< A look-up table, and from bit 32 its column.
};

/// Which cells of a text file are missing. In a typed column, just the nulls are.
enum class missing_text : std::uint8_t { none, empty_or_declared, markers };

enum class time_reading : std::uint8_t {
  day,
  whole_day,  ///< A time of day is a fault.
  local,
  instant,
  clock
};

using node_id = std::uint32_t;

struct node {
  op does = op::constant;
  std::uint8_t arity = 0;
  node_id operands[3] = {};
  std::int64_t parameter = 0;
  column_input input = {};

  TWINFOLD_HOST_DEVICE bool reads_column() const {
    return does >= op::number_column && does <= op::time_column;
  }
  TWINFOLD_HOST_DEVICE bool gives_double() const {
    return does >= op::divide && does <= op::correlation;
  }
  bool needs_host() const { return does >= op::change_case; }

  TWINFOLD_HOST_DEVICE std::uint32_t low_parameter() const {
    return static_cast<std::uint32_t>(parameter);
  }
  TWINFOLD_HOST_DEVICE std::uint32_t high_parameter() const {
    return static_cast<std::uint32_t>(parameter >> 32);
  }
};

/// The room that `op::print` is given.
inline constexpr std::size_t longest_print = 48;

}  // namespace twinfold::expr
