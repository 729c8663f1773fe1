// A cell of an aggregate's result is a `fixed_point`: an exact number, an infinity, `missing`, or
// one of the kinds below. Those with text have its offset and size in their low word, and it lies
// in their column's `text`. A number that is `too_long` has its digits there, as `long_number_in`
// reads.
#pragma once
#include "columns/floats.hpp"

namespace twinfold::detail {

struct result_scale {
  static constexpr std::int32_t text = fixed_point::invalid;
  static constexpr std::int32_t date = text + 1;    ///< A text, whose ticks are the high word.
  static constexpr std::int32_t binary = text + 2;  ///< A finite double, in the low word.
  /// What a quick way gives where only the exact one will do.
  static constexpr std::int32_t unfinished = text + 3;
};

TWINFOLD_HOST_DEVICE inline fixed_point double_cell(double value) {
  return {same_bits<word>(value), 0, result_scale::binary};
}

TWINFOLD_HOST_DEVICE inline fixed_point text_cell(std::size_t offset, std::size_t size) {
  return {offset << 32 | size, 0, result_scale::text};
}

TWINFOLD_HOST_DEVICE inline bool has_text(const fixed_point& cell) {
  return cell.scale == fixed_point::too_long || cell.scale == result_scale::text ||
         cell.scale == result_scale::date;
}

TWINFOLD_HOST_DEVICE inline bytes text_of(const fixed_point& cell, const char* text) {
  return {text + (cell.low >> 32), static_cast<std::uint32_t>(cell.low)};
}

/// The same cell, for a copy of its text at `offset`.
TWINFOLD_HOST_DEVICE inline fixed_point with_text_at(fixed_point cell, std::size_t offset) {
  cell.low = offset << 32 | static_cast<std::uint32_t>(cell.low);
  return cell;
}

/// For a double, or a number whose scale is within `widest_scale`. Missing is NaN.
TWINFOLD_HOST_DEVICE inline double usual_double_of(const fixed_point& cell) {
  if (cell.scale == result_scale::binary) return same_bits<double>(cell.low);
  if (cell.scale == fixed_point::missing) return same_bits<double>(word{0x7FF8} << 48);
  return nearest_double(cell.units(), cell.scale);
}

/// Whether `cell` is a whole number of up to 38 digits that differs from `value`, its double.
TWINFOLD_HOST_DEVICE inline bool rounds_integer(const fixed_point& cell, double value) {
  int128 whole = 0;
  return std::abs(value) >= 0x1p53 && cell.scale < infinite_scale && to_units(cell, 0, whole) &&
         static_cast<int128>(value) != whole;
}

}  // namespace twinfold::detail
