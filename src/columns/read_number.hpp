// The reader for cells of usual length, on either device. It leaves odd ones to the plain reader.
#pragma once
#include "columns/number_style.hpp"
#include "twinfold/io/detail/fixed_point.hpp"

namespace twinfold::detail {

/// Reads runs of digits eight at a time, with no branch on a run's length within the eight.
struct digit_reader {
  const char* next;
  word value = 0;
  bool has_overflowed = false;

  /// Adds the digits at `next` to `value` and returns how many there were.
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE unsigned read_run(const char* end) {
    for (unsigned total = 0;; total += 8) {
      const word part = load_word(next) ^ in_every_byte('0');
      const word others = bytes_over_nine(part);
      const unsigned count = others == 0 ? 8 : lowest_set_bit(others) / 8;
      has_overflowed |= value >= power_of_ten(word_digits - count);
      // Two shifts, since one of 64 bits is undefined.
      value =
          value * power_of_ten(count) + eight_digits(part << (32 - 4 * count) << (32 - 4 * count));
      next += count;
      if (others != 0 || next >= end) return total + count;
    }
  }

  /// Joins neighbours into pairs, the pairs into fours, and those into one number.
  TWINFOLD_HOST_DEVICE static word eight_digits(word digits) {
    digits = (digits * (10 << 8 | 1) >> 8) & 0x00FF00FF00FF00FF;
    digits = (digits * (100 << 16 | 1) >> 16) & 0x0000FFFF0000FFFF;
    return digits * (word{10000} << 32 | 1) >> 32;
  }
};

/// Reads any cell, a byte at a time.
TWINFOLD_HOST_DEVICE __attribute__((noinline)) inline fixed_point read_any_fixed_point(
    bytes cell, const number_style& style) {
  return to_fixed_point(cell, scan_styled_number(cell, style));
}

struct usual_number {
  bool is_read = false;
  bool negative = false;
  word digits = 0;
  int exponent = 0;
};

/// Reads up to 19 digits, with any point and exponent. `cell` must lie in a batch's text, here and
/// below, since this reads past its end.
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE usual_number
read_usual_number(bytes cell, const number_style& style) {
  constexpr std::size_t longest_usual_cell = 40;
  if (cell.size() > longest_usual_cell) return {};
  const char* end = cell.end();
  const bool negative = cell[0] == '-';
  digit_reader digits{cell.data() + (negative ? 1 : 0)};
  const unsigned whole = digits.read_run(end);
  int exponent = 0;
  if (digits.next < end && *digits.next == style.point() && style.trusts_point()) {
    ++digits.next;
    exponent = -static_cast<int>(digits.read_run(end));
  }
  const char* next = digits.next;
  if (next < end && (*next | 0x20) == 'e') {
    const bool is_small = next[1] == '-';
    digit_reader power{next + (is_small || next[1] == '+' ? 2 : 1)};
    const unsigned length = power.read_run(end);
    if (length - 1 < 3 && power.value <= largest_exponent) {
      exponent += is_small ? -static_cast<int>(power.value) : static_cast<int>(power.value);
      next = power.next;
    }
  }
  return {next == end && whole != 0 && !digits.has_overflowed, negative, digits.value, exponent};
}

TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE fixed_point
read_fixed_point(bytes cell, const number_style& style) {
  const usual_number number = read_usual_number(cell, style);
  if (!number.is_read) [[unlikely]]
    return read_any_fixed_point(cell, style);
  return at_next_scale(number.negative, number.digits, number.exponent);
}

}  // namespace twinfold::detail
