// Text that sorts as the number that it spells, on either device.
#pragma once
#include "columns/normalised_key.hpp"
#include "columns/number_style.hpp"

namespace twinfold::detail {

/// Digits with no zero in front, and no more than a word holds: nearly every numeric key. A vector
/// must be readable after `cell`, here and below.
TWINFOLD_HOST_DEVICE inline bool is_short_integer(bytes cell) {
  if (cell.size() - 1 >= sizeof(word) || cell[0] == '0') return false;
  return bytes_over_nine(load_word(cell.data()) ^ in_every_byte('0')) << (64 - 8 * cell.size()) ==
         0;
}

/// Whether it is a number or missing. `markers` is as for `is_among_markers`.
TWINFOLD_HOST_DEVICE inline bool sorts_as_number(bytes cell, bytes markers) {
  if (is_short_integer(cell)) return true;
  const number_status status = scan_number(cell).status;
  return status == number_status::valid || status == number_status::missing ||
         sign_of_infinity(cell) != 0 || is_among_markers(cell, markers);
}

/// The first byte says what follows. Usual magnitudes are in it.
struct numeric_mark {
  static constexpr int minus_infinity = 0, negative = 1, zero = 2, small = 3,
                       usual_magnitudes = 200;
  static constexpr int large = small + usual_magnitudes + 1, infinity = large + 1,
                       missing = large + 2;
};

/// The mark, and then the digits and their end, which are flipped for a negative number. Returns
/// false for a cell that is missing.
TWINFOLD_HOST_DEVICE __attribute__((noinline)) bool write_any_numeric_text(bytes cell,
                                                                           bytes markers,
                                                                           auto& write) {
  const auto put = [&](int byte) { write(static_cast<char>(byte)); };
  number_text number = scan_number(cell);
  const int infinite = number.status == number_status::valid ? 0 : sign_of_infinity(cell);
  if ((number.status != number_status::valid && infinite == 0) || is_among_markers(cell, markers)) {
    put(numeric_mark::missing);
    return false;
  }
  if (number.digit_count == 0) {
    put(infinite == 0  ? numeric_mark::zero
        : infinite > 0 ? numeric_mark::infinity
                       : numeric_mark::minus_infinity);
    return true;
  }
  const int flip = number.negative ? 0xFF : 0;
  const int magnitude = number.exponent + static_cast<int>(number.digit_count);
  if (!number.negative && magnitude > 0 && magnitude <= numeric_mark::usual_magnitudes) {
    put(numeric_mark::small + magnitude);
  } else {
    put(number.negative ? numeric_mark::negative
        : magnitude > 0 ? numeric_mark::large
                        : numeric_mark::small);
    put((magnitude + 0x8000) >> 8 ^ flip);
    put((magnitude + 0x8000) ^ flip);
  }
  while (number.digit_count != 0) put(number.take_digit() ^ flip);
  put(flip);
  return true;
}

/// The same, quicker for short integers. It takes up to the cell's size and 4 bytes.
template <class Writer>
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE bool write_numeric_text(bytes cell, bytes markers,
                                                                    Writer& write) {
  if (!is_short_integer(cell) || !markers.empty()) [[unlikely]] {
    Writer copy = write;  // So that `write` can stay in a register.
    const bool is_number = write_any_numeric_text(cell, markers, copy);
    write = copy;
    return is_number;
  }
  const word digits = load_word(cell.data());
  const word nonzero = (digits ^ in_every_byte('0')) << (64 - 8 * cell.size());
  write(static_cast<char>(numeric_mark::small + cell.size()));
  write(digits, static_cast<unsigned>(cell.size()) - (63 - highest_set_bit(nonzero)) / 8);
  write('\0');
  return true;
}

}  // namespace twinfold::detail
