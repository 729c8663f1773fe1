// Integers of several words, on either device, for the steps of rounding that must be exact.
#pragma once
#include "twinfold/io/detail/fixed_point.hpp"

namespace twinfold::detail {

/// Two's complement, lowest word first.
template <int Words>
struct wide_integer {
  word words[Words];

  TWINFOLD_HOST_DEVICE static wide_integer of(int128 value) {
    wide_integer made;
    for (int i = 0; i < Words; ++i)
      made.words[i] = static_cast<word>(i < 2 ? value >> (64 * (i % 2)) : value >> 127);
    return made;
  }
  TWINFOLD_HOST_DEVICE bool is_negative() const { return words[Words - 1] >> 63 != 0; }
  TWINFOLD_HOST_DEVICE int128 low_words() const {
    return static_cast<int128>(uint128{words[1]} << 64 | words[0]);
  }
  /// Whether `low_words` is all of it, and can be negated.
  TWINFOLD_HOST_DEVICE bool fits_two_words() const {
    bool fits = words[1] != word{1} << 63;
    for (int i = 2; i < Words; ++i) fits = fits && words[i] == 0 - (words[1] >> 63);
    return fits;
  }
};

/// Modulo 2^(64 * count), and so also right for a two's complement product that fits. Returns the
/// carry.
TWINFOLD_HOST_DEVICE inline word multiply_words(word* words, int count, word factor) {
  word carry = 0;
  for (int i = 0; i < count; ++i) {
    const uint128 product = uint128{words[i]} * factor + carry;
    words[i] = static_cast<word>(product);
    carry = static_cast<word>(product >> 64);
  }
  return carry;
}

/// The same for 10^exponent.
TWINFOLD_HOST_DEVICE inline void scale_words(word* words, int count, int exponent) {
  for (; exponent > 0; exponent -= word_digits)
    multiply_words(words, count, power_of_ten(exponent < word_digits ? exponent : word_digits));
}

/// A number that is not negative. Nothing checks that it stays within `capacity` words.
class big_natural {
 public:
  static constexpr int capacity = 20;

  TWINFOLD_HOST_DEVICE explicit big_natural(uint128 value) : size_(2) {
    words_[0] = static_cast<word>(value);
    words_[1] = static_cast<word>(value >> 64);
    trim();
  }
  /// Its absolute value.
  template <int Words>
  TWINFOLD_HOST_DEVICE explicit big_natural(wide_integer<Words> value) : size_(Words) {
    if (value.is_negative()) negate_words<Words>(value.words);
    for (int i = 0; i < Words; ++i) words_[i] = value.words[i];
    trim();
  }

  TWINFOLD_HOST_DEVICE bool is_zero() const { return size_ == 0; }
  TWINFOLD_HOST_DEVICE word operator[](int index) const {
    return index < size_ ? words_[index] : 0;
  }

  TWINFOLD_HOST_DEVICE void multiply(word factor) {
    words_[size_] = multiply_words(words_, size_, factor);
    ++size_;
    trim();
  }
  TWINFOLD_HOST_DEVICE void multiply_by_fives(int count) {
    for (; count > 0; count -= word_digits) multiply(power_of_five(count));
  }
  TWINFOLD_HOST_DEVICE void multiply_by_tens(int count) {
    multiply_by_fives(count);
    shift_left(count);
  }
  TWINFOLD_HOST_DEVICE big_natural squared() const {
    big_natural square(uint128{0});
    square.size_ = 2 * size_;
    for (int i = 0; i < square.size_; ++i) square.words_[i] = 0;
    for (int i = 0; i < size_; ++i) {
      word carry = 0;
      for (int j = 0; j < size_; ++j) {
        const uint128 sum = uint128{words_[i]} * words_[j] + square.words_[i + j] + carry;
        square.words_[i + j] = static_cast<word>(sum);
        carry = static_cast<word>(sum >> 64);
      }
      square.words_[i + size_] = carry;
    }
    square.trim();
    return square;
  }
  /// `other` must not be greater.
  TWINFOLD_HOST_DEVICE void subtract(const big_natural& other) {
    word borrow = 0;
    for (int i = 0; i < size_; ++i) {
      const uint128 difference = uint128{words_[i]} - other[i] - borrow;
      words_[i] = static_cast<word>(difference);
      borrow = static_cast<word>(difference >> 127);
    }
    trim();
  }
  /// Does nothing for a count below 1.
  TWINFOLD_HOST_DEVICE void shift_left(int bits) {
    if (bits <= 0 || size_ == 0) return;
    multiply(word{1} << bits % 64);
    const int whole = bits / 64;
    for (int i = size_ + whole; whole != 0 && i-- > 0;)
      words_[i] = i < whole ? 0 : words_[i - whole];
    size_ += whole;
  }

  // These two round down, and return whether that lost nothing.
  TWINFOLD_HOST_DEVICE bool divide_by_fives(int count) {
    bool is_exact = true;
    for (; count > 0; count -= word_digits) is_exact &= divide(power_of_five(count));
    return is_exact;
  }
  TWINFOLD_HOST_DEVICE bool shift_right(int bits) {
    if (bits <= 0) return true;
    const int whole = bits / 64;
    const int rest = bits % 64;
    word lost = (*this)[whole] & ((word{1} << rest) - 1);
    for (int i = 0; i < whole; ++i) lost |= (*this)[i];
    for (int i = 0; i < size_; ++i)
      words_[i] =
          static_cast<word>((uint128{(*this)[i + whole + 1]} << 64 | (*this)[i + whole]) >> rest);
    trim();
    return lost == 0;
  }

  /// Below, at or above 0.
  TWINFOLD_HOST_DEVICE int compare(const big_natural& other) const {
    if (size_ != other.size_) return size_ - other.size_;
    for (int i = size_; i-- > 0;)
      if (words_[i] != other.words_[i]) return words_[i] < other.words_[i] ? -1 : 1;
    return 0;
  }

  /// Within two units in the last place.
  TWINFOLD_HOST_DEVICE double estimate() const {
    double value = 0;
    for (int i = size_; i-- > 0;) value = value * 0x1p64 + static_cast<double>(words_[i]);
    return value;
  }

 private:
  /// Of at most `word_digits`.
  TWINFOLD_HOST_DEVICE static word power_of_five(int count) {
    count = count < word_digits ? count : word_digits;
    return power_of_ten(count) >> count;
  }
  TWINFOLD_HOST_DEVICE bool divide(word divisor) {
    word remainder = 0;
    for (int i = size_; i-- > 0;) {
      const uint128 dividend = uint128{remainder} << 64 | words_[i];
      words_[i] = static_cast<word>(dividend / divisor);
      remainder = static_cast<word>(dividend) - words_[i] * divisor;
    }
    trim();
    return remainder == 0;
  }
  TWINFOLD_HOST_DEVICE void trim() {
    while (size_ != 0 && words_[size_ - 1] == 0) --size_;
  }

  word words_[capacity];
  int size_;
};

}  // namespace twinfold::detail
