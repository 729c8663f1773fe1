#pragma once
#include <cstdint>
#include <cstring>

#include "twinfold/core/detail/bits.hpp"
#include "twinfold/core/host_device.hpp"

namespace twinfold {

/// A sum of up to 2^64 doubles with no rounding, so the order of the additions does not matter.
///
/// Use it as a job's `value` in place of `double`. It is one fixed-point integer, 280 bytes long,
/// that spans every finite double.
class exact_sum {
 public:
  exact_sum() = default;

  TWINFOLD_HOST_DEVICE exact_sum(double value) {
    detail::word bits;
    std::memcpy(&bits, &value, sizeof bits);
    const bool negative = (bits >> 63) != 0;
    const auto exponent = static_cast<unsigned>(bits >> 52) & 0x7ff;
    const detail::word fraction = bits & (hidden_bit - 1);
    if (exponent == 0x7ff) {
      infinities_ = fraction != 0 ? both_signs : negative ? below : above;
      return;
    }
    const unsigned place = exponent == 0 ? 0 : exponent - 1;
    const auto shifted = detail::uint128{exponent == 0 ? fraction : fraction | hidden_bit}
                         << (place % 64);
    words_[place / 64] = static_cast<detail::word>(shifted);
    words_[place / 64 + 1] = static_cast<detail::word>(shifted >> 64);
    if (negative) detail::negate_words<word_count>(words_);
  }

  TWINFOLD_HOST_DEVICE exact_sum& operator+=(const exact_sum& other) {
    detail::add_words<word_count>(words_, other.words_);
    infinities_ |= other.infinities_;
    return *this;
  }
  TWINFOLD_HOST_DEVICE friend exact_sum operator+(exact_sum a, const exact_sum& b) {
    return a += b;
  }

  /// The sum rounded once, ties to even. NaN where a NaN or both infinities were added.
  double to_double() const;

 private:
  static constexpr int word_count = 34;  // 2,098 bits for a double, 64 for carries, 1 for the sign.
  static constexpr detail::word hidden_bit = detail::word{1} << 52;
  static constexpr detail::word above = 1, below = 2, both_signs = 3;

  detail::word words_[word_count] = {};  // In units of 2^-1074.
  detail::word infinities_ = 0;
};

}  // namespace twinfold
