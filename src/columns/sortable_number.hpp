// A number as bytes that compare as the numbers do, and of which none is the start of another:
//
//     | sign and magnitude : 16 | 18 digits, and whether more follow : 64 | ... |
//
// Each part has its high byte first, and all bits are flipped for a negative number. Zero and the
// infinities have no digits. Equal numbers give equal bytes, however they were written.
#pragma once
#include <cstdint>

#include "columns/decimals.hpp"

namespace twinfold::detail {

class sortable_number {
 public:
  static constexpr unsigned limb_digits = 18;
  static constexpr unsigned zero_head = 0x8000;
  static constexpr int magnitude_bias = 0xC000;
  static constexpr std::size_t head_size = 2;
  static constexpr unsigned infinite_head = 0xFFFF;

  sortable_number() = default;

  /// `number` must be valid, and its text must last.
  TWINFOLD_HOST_DEVICE explicit sortable_number(const number_text& number) { set(number); }

  /// `number` is valid, and was read from `cell`.
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE sortable_number(const fixed_point& number,
                                                              bytes cell) {
    if (number.scale == fixed_point::too_long) [[unlikely]]
      set(long_number_in(cell, number));
    else if (number.scale == infinite_scale)
      set_head(number.units() < 0, infinite_head - magnitude_bias);
    else if (const int128 units = number.units(); units != 0)
      set(units < 0, static_cast<uint128>(units < 0 ? -units : units), number.scale);
  }

  TWINFOLD_HOST_DEVICE std::size_t size() const {
    return head_size + sizeof(word) * (limb_count_ + divide_up(digit_count_, limb_digits));
  }

  /// The size of one that was written at `start`.
  static std::size_t size_at(const char* start) {
    const unsigned head = head_at(start);
    if (head == zero_head || head == 0 || head == infinite_head) return head_size;
    const bool negative = head < zero_head;
    std::size_t size = head_size + sizeof(word);
    while (((start[size - 1] & 1) != 0) != negative) size += sizeof(word);
    return size;
  }
  /// 0 for a finite one.
  static int sign_of_infinity(bytes written) {
    return head_at(written.data()) == infinite_head ? 1 : head_at(written.data()) == 0 ? -1 : 0;
  }

  /// `append` is a writer, as normalised_key.hpp has them.
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void operator()(auto& append) const {
    append(swap_bytes((head_ ^ flip_) << 48), head_size);
    if (limb_count_ != 0) put(first_limb_, append);
    if (limb_count_ != 1) [[unlikely]]
      for (sortable_number rest = *this; rest.limb_count_ > 1 || rest.digit_count_ != 0;)
        put(rest.take_later_limb(), append);
  }

 private:
  static unsigned head_at(const char* start) {
    return static_cast<unsigned char>(start[0]) << 8 | static_cast<unsigned char>(start[1]);
  }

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
    append(swap_bytes(limb ^ flip_), sizeof limb);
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
