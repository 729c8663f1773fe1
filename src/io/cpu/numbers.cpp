// Reads a plain decimal of up to 16 characters in one vector, with no branch on its sign, its
// length or the place of its point: a shuffle drops the point and moves the digits to the right,
// and three multiplications join them.
#include "io/cpu/numbers.hpp"

#include <array>

#include "io/read_number.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "io/cpu/numbers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinfold::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE bool read_plain(bytes /*cell*/, fixed_point& /*number*/) { return false; }

#else

constexpr std::size_t width = 16;

/// By a cell's size and the place of its point, which is the size where it has none.
alignas(width) constexpr auto digit_shuffles = [] {
  std::array<std::array<std::array<std::uint8_t, width>, width + 1>, width + 1> table{};
  for (std::size_t size = 0; size <= width; ++size) {
    for (std::size_t point = 0; point <= size; ++point) {
      table[size][point].fill(0x80);  // Gives a zero.
      for (std::size_t from = size, to = width; from-- > 0;)
        if (from != point) table[size][point][--to] = static_cast<std::uint8_t>(from);
    }
  }
  return table;
}();

struct alignas(width) joining_factors {
  std::uint16_t pairs[8] = {0xA01, 0xA01, 0xA01, 0xA01, 0xA01, 0xA01, 0xA01, 0xA01};  // 10 and 1.
  std::uint32_t fours[4] = {0x640001, 0x640001, 0x640001, 0x640001};                  // 100 and 1.
  std::uint32_t eights[4] = {10000, 0, 10000, 0};
};
constexpr joining_factors joining;

HWY_INLINE word to_bits(hn::Mask<hn::Full128<std::uint8_t> > mask) {
  word bits = 0;
  hn::StoreMaskBits(hn::Full128<std::uint8_t>(), mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

/// By the sign and the number of places: a tenth of the factor to the home scale, which fits.
constexpr auto signed_factors = [] {
  std::array<std::array<std::int64_t, width>, 2> table{};
  std::int64_t factor = 1'000'000'000'000'000'000;
  for (std::size_t places = 0; places < width; ++places, factor /= 10) {
    table[0][places] = factor;
    table[1][places] = -factor;
  }
  return table;
}();

HWY_INLINE word join_digits(hn::Vec<hn::Full128<std::uint8_t> > digits,
                            const joining_factors& factors) {
  const hn::Full128<std::uint16_t> pair_tag;
  const hn::Full128<std::uint32_t> four_tag;
  const hn::Full128<std::uint64_t> eight_tag;
  const auto pairs =
      hn::ShiftRight<8>(hn::Mul(hn::BitCast(pair_tag, digits), hn::Load(pair_tag, factors.pairs)));
  const auto fours =
      hn::ShiftRight<16>(hn::Mul(hn::BitCast(four_tag, pairs), hn::Load(four_tag, factors.fours)));
  const auto eights = hn::Add(hn::MulEven(fours, hn::Load(four_tag, factors.eights)),
                              hn::ShiftRight<32>(hn::BitCast(eight_tag, fours)));
  return hn::GetLane(eights) * 100'000'000 + hn::ExtractLane(eights, 1);
}

HWY_INLINE bool read_plain(bytes cell, fixed_point& number) {
  const std::size_t negative = cell[0] == '-' ? 1 : 0;
  const std::size_t size = cell.size() - negative;
  if (size - 1 >= width) return false;

  const hn::Full128<std::uint8_t> tag;
  const auto text = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(cell.end() - size));
  const auto values = hn::Sub(text, hn::Set(tag, '0'));
  const word end = word{1} << size;
  const word digits = to_bits(hn::Eq(hn::Min(values, hn::Set(tag, 9)), values)) & (end - 1);
  const std::size_t point = lowest_set_bit(to_bits(hn::Eq(text, hn::Set(tag, '.'))) | end);
  if (((digits | word{1} << point) & (end - 1)) != end - 1 || digits == 0) return false;

  const auto aligned =
      hn::TableLookupBytesOr0(values, hn::Load(tag, digit_shuffles[size][point].data()));
  const std::size_t places = hwy::PopCount(digits >> point);
  // Hidden from GCC, which would turn each multiplication into a longer chain of shifts.
  const joining_factors* factors = &joining;
  asm("" : "+r"(factors));
  const int128 units = int128{static_cast<std::int64_t>(10 * join_digits(aligned, *factors))} *
                       signed_factors[negative][places];
  number = {static_cast<word>(units), static_cast<word>(units >> 64), home_scale};
  return true;
}

#endif

}  // namespace

void read_numbers(const number_column& given) {
  const number_column column = given;  // A copy, which no store in the loop can alias.
  const auto cell_in = [&](std::size_t row) {
    const field_span span = column.cells[row * column.cell_step];
    return bytes(column.text + span.begin, span.end - span.begin);
  };
  // Two loops, since a call in the first would push its constants out of the registers.
  for (std::size_t row = 0; row < column.rows;) {
    while (row < column.rows && read_plain(cell_in(row), column.numbers[row * column.number_step]))
      ++row;
    while (row < column.rows) {
      column.numbers[row * column.number_step] = read_fixed_point(cell_in(row));
      if (++row == column.rows || cell_in(row).size() <= 16) break;
    }
  }
}

}  // namespace twinfold::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinfold::detail {

HWY_EXPORT(read_numbers);

void read_numbers(const number_column& column) { HWY_DYNAMIC_DISPATCH(read_numbers)(column); }

}  // namespace twinfold::detail
#endif
