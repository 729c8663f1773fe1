// A number as bytes that compare as the numbers do, and of which none is the start of another:
//
//     | sign and magnitude : 16 | 18 digits, and whether more follow : 64 | ... |
//
// Each part has its high byte first, and all bits are flipped for a negative number. Zero has no
// digits. Equal numbers give equal bytes, however they were written.
#pragma once
#include <cstdint>

#include "twinfold/io/detail/fixed_point.hpp"

namespace twinfold::detail {

/// `exponent` is from 0 to 38.
TWINFOLD_HOST_DEVICE inline uint128 wide_power_of_ten(unsigned exponent) {
  return uint128{power_of_ten(exponent / 2)} * power_of_ten(exponent - exponent / 2);
}

/// `size` is from 1 to 10^38.
TWINFOLD_HOST_DEVICE inline unsigned count_digits(uint128 size) {
  const auto high = static_cast<word>(size >> 64);
  const unsigned bits = 1 + highest_set_bit(high != 0 ? high : static_cast<word>(size));
  const unsigned least = (bits + (high != 0 ? 64 : 0)) * 1233 >> 12;  // Times log10(2).
  return least + (size >= wide_power_of_ten(least) ? 1 : 0);
}

/// `size` / 10^exponent, where that is whole and fits a word. `exponent` is from 0 to 19.
TWINFOLD_HOST_DEVICE inline word exact_quotient(uint128 size, unsigned exponent) {
  // Each times its power of five is 1, modulo 2^64.
  static constexpr word inverses[] = {
      0x0000000000000001, 0xCCCCCCCCCCCCCCCD, 0x8F5C28F5C28F5C29, 0x1CAC083126E978D5,
      0xD288CE703AFB7E91, 0x5D4E8FB00BCBE61D, 0x790FB65668C26139, 0xE5032477AE8D46A5,
      0xC767074B22E90E21, 0x8E47CE423A2E9C6D, 0x4FA7F60D3ED61F49, 0x0FEE64690C913975,
      0x3662E0E1CF503EB1, 0xA47A2CF9F6433FBD, 0x54186F653140A659, 0x7738164770402145,
      0xE4A4D1417CD9A041, 0xC75429D9E5C5200D, 0xC1773B91FAC10669, 0x26B172506559CE15};
  return static_cast<word>(size >> exponent) * inverses[exponent];
}

class sortable_number {
 public:
  static constexpr unsigned limb_digits = 18;
  static constexpr unsigned zero_head = 0x8000;
  static constexpr int magnitude_bias = 0xC000;
  static constexpr std::size_t head_size = 2;
  static constexpr word nine_digit_unit = 2'000'000'000;  ///< In a limb.

  sortable_number() = default;

  /// `number` must be valid, and its text must last.
  TWINFOLD_HOST_DEVICE explicit sortable_number(const number_text& number) { set(number); }

  /// `number` is valid, and was read from `cell`.
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE sortable_number(const fixed_point& number,
                                                              bytes cell) {
    if (number.scale == fixed_point::too_long) [[unlikely]]
      set(long_number_in(cell, number));
    else if (const int128 units = number.units(); units != 0)
      set(units < 0, static_cast<uint128>(units < 0 ? -units : units), number.scale);
  }

  TWINFOLD_HOST_DEVICE std::size_t size() const {
    return head_size + sizeof(word) * (limb_count_ + divide_up(digit_count_, limb_digits));
  }

  /// Its first nine digits where it has no others, and otherwise 0.
  TWINFOLD_HOST_DEVICE std::uint32_t nine_digits() const {
    const word digits = first_limb_ / nine_digit_unit;
    return digits * nine_digit_unit == first_limb_ ? static_cast<std::uint32_t>(digits) : 0;
  }

  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void write_head(auto& append) const {
    append(static_cast<char>((head_ ^ flip_) >> 8));
    append(static_cast<char>(head_ ^ flip_));
  }

  /// Gives each byte to `append`.
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void operator()(auto& append) const {
    write_head(append);
    if (limb_count_ != 0) put(first_limb_, append);
    if (limb_count_ != 1) [[unlikely]]
      for (sortable_number rest = *this; rest.limb_count_ > 1 || rest.digit_count_ != 0;)
        put(rest.take_later_limb(), append);
  }

 private:
  TWINFOLD_HOST_DEVICE void set_head(bool negative, int magnitude) {
    flip_ = 0 - static_cast<word>(negative);
    head_ = static_cast<unsigned>(magnitude_bias + magnitude);
  }

  TWINFOLD_HOST_DEVICE void set(const number_text& number) {
    if (number.digit_count == 0) return;
    set_head(number.negative, number.exponent + static_cast<int>(number.digit_count));
    digits_ = number.next;
    digit_count_ = number.digit_count;
  }

  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void set(bool negative, uint128 size, int scale) {
    unsigned digits = count_digits(size);
    set_head(negative, scale + static_cast<int>(digits));
    limb_count_ = 1;
    // At the home scale most numbers are a few digits and many zeros, and need no division.
    if (const unsigned zeros = digits - limb_digits; zeros <= word_digits) [[likely]] {
      first_limb_ = 2 * exact_quotient(size, zeros);
      if (uint128{first_limb_ / 2} * power_of_ten(zeros) == size) [[likely]]
        return;
    }
    const limbs all = limbs_of(size, digits);
    first_limb_ = all.each[0];
    second_limb_ = all.each[1];
    third_limb_ = all.each[2];
    limb_count_ = all.count;
  }

  struct limbs {
    word each[3];
    unsigned count;
  };

  TWINFOLD_HOST_DEVICE __attribute__((noinline)) static limbs limbs_of(uint128 size,
                                                                       unsigned digits) {
    limbs all{};
    while (size != 0) all.each[all.count++] = take_limb(size, digits);
    return all;
  }

  TWINFOLD_HOST_DEVICE static word take_limb(uint128& size, unsigned& digits) {
    if (digits <= limb_digits) {
      const word limb = static_cast<word>(size) * power_of_ten(limb_digits - digits);
      size = 0;
      return 2 * limb;
    }
    digits -= limb_digits;
    const uint128 unit = wide_power_of_ten(digits);
    const auto limb = static_cast<word>(size / unit);
    size -= limb * unit;
    return 2 * limb + (size != 0 ? 1 : 0);
  }

  TWINFOLD_HOST_DEVICE __attribute__((noinline)) word take_later_limb() {
    if (limb_count_ > 1) {
      const word limb = second_limb_;
      second_limb_ = third_limb_;
      --limb_count_;
      return limb;
    }
    number_text rest{.next = digits_, .digit_count = digit_count_};
    word limb = 0;
    for (unsigned i = 0; i < limb_digits; ++i)
      limb = 10 * limb + (rest.digit_count != 0 ? static_cast<word>(rest.take_digit() - '0') : 0);
    digits_ = rest.next;
    digit_count_ = rest.digit_count;
    return 2 * limb + (digit_count_ != 0 ? 1 : 0);
  }

  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void put(word limb, auto& append) const {
#ifdef __CUDA_ARCH__
#pragma unroll 1  // The GPU's key writer is long, and slow to compile.
#endif
    for (int shift = 56; shift >= 0; shift -= 8) append(static_cast<char>((limb ^ flip_) >> shift));
  }

  word head_ = zero_head;
  word flip_ = 0;
  // It has either limbs or digits.
  unsigned limb_count_ = 0;
  word first_limb_ = 0;
  word second_limb_ = 0;
  word third_limb_ = 0;
  const char* digits_ = nullptr;
  std::size_t digit_count_ = 0;
};

}  // namespace twinfold::detail
