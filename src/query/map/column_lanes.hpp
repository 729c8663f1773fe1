#pragma once
#include <cstdint>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {

/// The lanes of one number column: how many numbers it had, then each part that is wanted.
struct column_lanes {
  static constexpr std::uint8_t sum = 1, min = 2, max = 4, squares = 8;
  static constexpr int sum_words = 3;  // 2^64 numbers of 127 bits cannot overflow 192.
  static constexpr int extreme_words = 2;
  static constexpr int square_words = 5;  // Nor their squares 320.

  /// The lanes before `part`.
  TWINFOLD_HOST_DEVICE static constexpr std::uint32_t offset_of(unsigned part, unsigned wanted) {
    const unsigned before = wanted & (part - 1);
    return 1 + ((before & sum) != 0 ? sum_words : 0) + ((before & min) != 0 ? extreme_words : 0) +
           ((before & max) != 0 ? extreme_words : 0) + ((before & squares) != 0 ? square_words : 0);
  }
  TWINFOLD_HOST_DEVICE static constexpr std::uint32_t size(unsigned wanted) {
    return offset_of(2 * squares, wanted);
  }

  TWINFOLD_HOST_DEVICE static int128 load(const word* lane) {
    return static_cast<int128>(uint128{lane[1]} << 64 | lane[0]);
  }

  /// Writes the lanes of one number, and returns their end.
  TWINFOLD_HOST_DEVICE static word* write(word* lane, unsigned wanted, word low, word high) {
    *lane++ = 1;
    if ((wanted & sum) != 0) lane = put(lane, low, high, 0 - (high >> 63));
    if ((wanted & min) != 0) lane = put(lane, low, high);
    if ((wanted & max) != 0) lane = put(lane, low, high);
    if ((wanted & squares) != 0) lane = put_square(lane, low, high);
    return lane;
  }

  /// The same for no number.
  TWINFOLD_HOST_DEVICE static word* write_none(word* lane, unsigned wanted) {
    constexpr word zero = 0;
    *lane++ = 0;
    if ((wanted & sum) != 0) lane = put(lane, zero, zero, zero);
    if ((wanted & min) != 0) lane = put(lane, ~zero, ~zero >> 1);
    if ((wanted & max) != 0) lane = put(lane, zero, ~(~zero >> 1));
    if ((wanted & squares) != 0) lane = put(lane, zero, zero, zero, zero, zero);
    return lane;
  }

  /// Moves both pointers past the column.
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE static void combine(word*& total, const word*& more,
                                                                  unsigned wanted) {
    const auto step = [&](int words) {
      total += words;
      more += words;
    };
    *total++ += *more++;
    if ((wanted & sum) != 0) {
      add(total, more);
      step(sum_words);
    }
    for (const unsigned part : {min, max}) {
      if ((wanted & part) == 0) continue;
      const int128 held = load(total);
      const int128 offered = load(more);
      if (part == min ? offered < held : held < offered) put(total, more[0], more[1]);
      step(extreme_words);
    }
    if ((wanted & squares) != 0) {
      add_words<square_words>(total, more);
      step(square_words);
    }
  }

 private:
  TWINFOLD_HOST_DEVICE static void add(word* total, const word* more) {
    const auto addend = static_cast<uint128>(load(more));
    const uint128 lower = static_cast<uint128>(load(total)) + addend;
    put(total, static_cast<word>(lower), static_cast<word>(lower >> 64),
        total[2] + more[2] + (lower < addend ? 1 : 0));
  }

  TWINFOLD_HOST_DEVICE static word* put_square(word* lane, word low, word high) {
    const word sign = 0 - (high >> 63);
    high = (high ^ sign) + (sign != 0 && low == 0 ? 1 : 0);
    low = (low ^ sign) - sign;
    const uint128 middle = uint128{low} * (2 * high) + high_product(low, low);
    const uint128 upper = uint128{high} * high + (middle >> 64);
    return put(lane, low * low, static_cast<word>(middle), static_cast<word>(upper),
               static_cast<word>(upper >> 64), word{0});
  }

  TWINFOLD_HOST_DEVICE static word* put(word* lane, auto... words) {
    ((*lane++ = words), ...);
    return lane;
  }
};

}  // namespace twinfold::detail
