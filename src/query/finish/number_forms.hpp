// Between the forms that a number takes on its way out: lanes, sortable bytes, decimals and text.
#pragma once
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "core/byte_buffer.hpp"
#include "core/decimal.hpp"
#include "core/digits.hpp"
#include "query/map/sortable_number.hpp"

namespace twinfold::detail {

/// 1, at the home scale.
inline constexpr word home_unit = 10'000'000'000'000'000'000U;

/// Takes a key's pieces as `emit` does, on the host.
struct buffer_appender {
  byte_buffer& buffer;

  void operator()(char byte) const { buffer.push_back(byte); }
  void operator()(bytes piece) const { buffer.append(piece); }
};

/// `words` is a two's complement integer, lowest word first.
decimal from_words(std::span<const word> words, int scale);
decimal from_text(std::string_view text);

/// `number` must outlast the result.
inline sortable_number to_sortable(const decimal& number) {
  return sortable_number(number_text{number_status::valid, number.is_negative(),
                                     number.digits().data(), number.digits().size(),
                                     number.exponent()});
}

// These take what `sortable_number` wrote.
decimal from_sortable(std::string_view sortable);
/// At the home scale where it is short enough for that, and `too_long` past 38 digits.
fixed_point fixed_point_of(std::string_view sortable);

/// One of up to 18 digits, other than zero.
struct short_sortable {
  bool negative;
  word digits;
  int exponent;

  TWINFOLD_DETAIL_INLINE static std::optional<short_sortable> of(std::string_view sortable) {
    if (sortable.size() != sortable_number::head_size + sizeof(word)) return std::nullopt;
    return of(sortable.data(), load_word(sortable.data() + sortable_number::head_size));
  }

  /// `limb` has its bytes in the order of writing.
  TWINFOLD_DETAIL_INLINE static short_sortable of(const char* head, word limb) {
    const word flip = (static_cast<unsigned char>(*head) >> 7) - word{1};
    const auto biased = static_cast<int>((__builtin_bswap64(load_word(head)) ^ flip) >> 48);
    return {flip != 0, (__builtin_bswap64(limb) ^ flip) / 2,
            biased - sortable_number::magnitude_bias - int{sortable_number::limb_digits}};
  }
};

/// A number at the home scale whose whole part fits a word.
struct short_decimal {
  bool negative;
  word whole;
  word fraction;  ///< At the home scale.

  static std::optional<short_decimal> of(int128 units) {
    const auto size = static_cast<uint128>(units < 0 ? -units : units);
    if (size >> 64 >= home_unit) return std::nullopt;
    const auto whole = static_cast<word>(size / home_unit);
    return short_decimal{units < 0, whole, static_cast<word>(size) - whole * home_unit};
  }

  char* print(char* out) const {
    *out = '-';
    out = print_integer(whole, out + (negative ? 1 : 0));
    if (fraction == 0) return out;
    *out = '.';
    return print_fraction(fraction, out + 1);
  }
};

}  // namespace twinfold::detail
