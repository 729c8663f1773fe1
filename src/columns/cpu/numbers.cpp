// Reads a plain decimal of up to 16 characters in one vector, with no branch on its sign, its
// length or the place of its point: a shuffle drops the point and moves the digits to the right,
// and three multiplications join them. Cells of up to 8 take the same steps several at a time, one
// to each 64-bit lane.
#include "columns/cpu/numbers.hpp"

#include <algorithm>
#include <array>

#include "columns/read_number.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "columns/cpu/numbers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinfold::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

constexpr std::size_t width = 16;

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

struct plain_decimal {
  word digits;
  std::size_t negative;
  std::size_t places;
};

HWY_INLINE fixed_point at_home(plain_decimal number) {
  const auto [digits, negative, places] = number;
  const int128 units =
      int128{static_cast<std::int64_t>(10 * digits)} * signed_factors[negative][places];
  return {static_cast<word>(units), static_cast<word>(units >> 64), home_scale};
}

constexpr std::size_t block_rows = 64;

/// The first eight bytes and the size of each cell of a block; then its digits, and its form.
struct short_cells {
  static constexpr word negative = 8, refused = 16;  // A form is these and the number of places.

  alignas(64) word text[block_rows];
  alignas(64) word size[block_rows];
};

struct point_mark {
  explicit point_mark(const number_style& style)
      : byte(static_cast<std::uint8_t>(style.point())),
        trusted(style.trusts_point() ? ~word{0} : 0) {}

  std::uint8_t byte;
  word trusted;  // A mask. Without it, a cell with a point is left to the plain reader.
};

#if HWY_TARGET == HWY_SCALAR

HWY_INLINE void read_short(short_cells& cells, point_mark /*mark*/) {
  std::ranges::fill(cells.size, short_cells::refused);
}
HWY_INLINE bool read_plain(bytes /*cell*/, point_mark /*mark*/, plain_decimal& /*number*/) {
  return false;
}

#else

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

/// Leaves the digits in `text` and the form in `size`.
HWY_INLINE void read_short(short_cells& cells, point_mark mark) {
  const hn::CappedTag<word, 8> tag;
  const hn::Repartition<std::uint8_t, decltype(tag)> byte_tag;
  const hn::Repartition<std::uint16_t, decltype(tag)> pair_tag;
  const hn::Repartition<std::uint32_t, decltype(tag)> four_tag;
  const auto zero = hn::Zero(tag);
  const auto ones = hn::Set(tag, in_every_byte(1));
  for (std::size_t i = 0; i < block_rows; i += hn::Lanes(tag)) {
    const auto text = hn::Load(tag, cells.text + i);
    const auto spare = hn::Sub(hn::Set(tag, 8), hn::Load(tag, cells.size + i));
    const auto minus =
        hn::VecFromMask(tag, hn::Eq(hn::And(text, hn::Set(tag, 0xFF)), hn::Set(tag, '-')));
    // The last character goes to the top byte, and the sign becomes a 0.
    const auto unsigned_text = hn::Xor(text, hn::And(minus, hn::Set(tag, '-' ^ '0')));
    const auto values = hn::Shl(hn::Xor(unsigned_text, hn::Set(tag, in_every_byte('0'))),
                                hn::ShiftLeft<3>(hn::And(spare, hn::Set(tag, 7))));
    const auto value_bytes = hn::BitCast(byte_tag, values);
    const auto point_byte = hn::And(
        hn::Set(tag, mark.trusted),
        hn::BitCast(tag, hn::VecFromMask(byte_tag,
                                         hn::Eq(value_bytes, hn::Set(byte_tag, mark.byte ^ '0')))));
    const auto point = hn::And(point_byte, ones);
    const auto points = hn::SumsOf8(hn::BitCast(byte_tag, point));
    const auto before = hn::Sub(point, points);
    const auto after = hn::Not(hn::Or(before, point_byte));

    const auto digits = hn::Or(hn::ShiftLeft<8>(hn::And(values, before)), hn::And(values, after));
    const auto pairs =
        hn::ShiftRight<8>(hn::Mul(hn::BitCast(pair_tag, digits), hn::Set(pair_tag, 10 << 8 | 1)));
    const auto fours =
        hn::ShiftRight<16>(hn::Mul(hn::BitCast(four_tag, pairs), hn::Set(four_tag, 100 << 16 | 1)));
    hn::Store(hn::Add(hn::MulEven(fours, hn::Set(four_tag, 10000)),
                      hn::ShiftRight<32>(hn::BitCast(tag, fours))),
              tag, cells.text + i);

    // Each is 0 for 1 to 8 characters, at most one point, some digit and nothing else.
    const auto bad_size = hn::ShiftRight<3>(hn::Or(spare, hn::Sub(hn::Add(spare, points), minus)));
    const auto bad_bytes = hn::AndNot(
        point_byte, hn::BitCast(tag, hn::SaturatedSub(value_bytes, hn::Set(byte_tag, 9))));
    const auto is_good =
        hn::Eq(hn::Or(hn::Or(bad_size, bad_bytes), hn::ShiftRight<1>(points)), zero);
    const auto places =
        hn::And(hn::SumsOf8(hn::BitCast(byte_tag, hn::And(after, ones))), hn::Set(tag, 7));
    hn::Store(
        hn::IfThenElse(is_good, hn::Or(places, hn::And(minus, hn::Set(tag, short_cells::negative))),
                       hn::Set(tag, short_cells::refused)),
        tag, cells.size + i);
  }
}

HWY_INLINE word to_bits(hn::Mask<hn::Full128<std::uint8_t> > mask) {
  word bits = 0;
  hn::StoreMaskBits(hn::Full128<std::uint8_t>(), mask, reinterpret_cast<std::uint8_t*>(&bits));
  return bits;
}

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

HWY_INLINE bool read_plain(bytes cell, point_mark mark, plain_decimal& number) {
  const std::size_t negative = cell[0] == '-' ? 1 : 0;
  const std::size_t size = cell.size() - negative;
  if (size - 1 >= width) return false;

  const hn::Full128<std::uint8_t> tag;
  const auto text = hn::LoadU(tag, reinterpret_cast<const std::uint8_t*>(cell.end() - size));
  const auto values = hn::Sub(text, hn::Set(tag, '0'));
  const word end = word{1} << size;
  const word digits = to_bits(hn::Eq(hn::Min(values, hn::Set(tag, 9)), values)) & (end - 1);
  const std::size_t point =
      lowest_set_bit((to_bits(hn::Eq(text, hn::Set(tag, mark.byte))) & mark.trusted) | end);
  if (((digits | word{1} << point) & (end - 1)) != end - 1 || digits == 0) return false;

  const auto aligned =
      hn::TableLookupBytesOr0(values, hn::Load(tag, digit_shuffles[size][point].data()));
  const std::size_t places = hwy::PopCount(digits >> point);
  // Hidden from GCC, which would turn each multiplication into a longer chain of shifts.
  const joining_factors* factors = &joining;
  asm("" : "+r"(factors));
  number = {join_digits(aligned, *factors), negative, places};
  return true;
}

#endif

/// Where each row's number goes.
struct wide_output {
  number_column column;

  HWY_INLINE bytes cell(std::size_t row) const {
    const field_span span = column.cells[row * column.cell_step];
    return {column.text + span.begin, span.end - span.begin};
  }
  HWY_INLINE void put(std::size_t row, plain_decimal number) const {
    column.numbers[row * column.number_step] = at_home(number);
  }
  HWY_NOINLINE void put_other(std::size_t row) const {
    column.numbers[row * column.number_step] = read_fixed_point(cell(row), column.style);
  }
};

struct narrow_output : wide_output {
  std::int64_t* digits;
  std::uint8_t* places;

  HWY_INLINE void put(std::size_t row, plain_decimal number) const {
    digits[row] =
        static_cast<std::int64_t>((number.digits ^ (0 - number.negative)) + number.negative);
    places[row] = static_cast<std::uint8_t>(number.places);
  }
  HWY_NOINLINE void put_other(std::size_t row) const {
    const usual_number number = read_usual_number(cell(row), column.style);
    if (number.is_read && number.digits >> 63 == 0 && number.exponent <= 0 &&
        number.exponent >= home_scale)
      put(row,
          {number.digits, number.negative ? 1U : 0U, static_cast<std::size_t>(-number.exponent)});
  }
};

/// Reads the block at `first`, and returns how many of its cells were not short.
template <class Output>
std::size_t read_short_block(const Output out, std::size_t first) {
  const std::size_t rows = std::min(block_rows, out.column.rows - first);
  short_cells cells;
  if (rows < block_rows) cells = {};
  for (std::size_t i = 0; i < rows; ++i) {
    const bytes cell = out.cell(first + i);
    cells.text[i] = load_word(cell.data());
    cells.size[i] = cell.size();
  }
  read_short(cells, point_mark(out.column.style));
  std::size_t refused = 0;
  for (std::size_t i = 0; i < rows; ++i) {
    if (const word form = cells.size[i]; form != short_cells::refused) [[likely]] {
      out.put(first + i,
              {cells.text[i], form / short_cells::negative, form % short_cells::negative});
    } else {
      Output(out).put_other(first + i);
      ++refused;
    }
  }
  return refused;
}

/// Returns the first row from `row` on that is not plain. The loop holds no call, which would push
/// its constants out of the registers.
template <class Output>
HWY_NOINLINE std::size_t read_while_plain(const Output out, std::size_t row) {
  const point_mark mark(out.column.style);
  for (plain_decimal number{}; row < out.column.rows && read_plain(out.cell(row), mark, number);
       ++row)
    out.put(row, number);
  return row;
}

template <class Output>
void read_all(const Output& out) {
  const std::size_t rows = out.column.rows;
  std::size_t row = 0;
  // A column of longer cells shows itself at once, or in its first block.
  for (bool is_short = true; is_short && row < rows && out.cell(row).size() <= sizeof(word);
       row += block_rows)
    is_short = read_short_block(out, row) <= block_rows / 8;
  while ((row = read_while_plain(out, row)) < rows) {
    do {
      out.put_other(row);
    } while (++row < rows && out.cell(row).size() > width);
  }
}

}  // namespace

void read_numbers(const number_column& column) { read_all(wide_output{column}); }

void read_digits(const number_column& column, digit_columns& out) {
  read_all(narrow_output{{column}, out.digits.data(), out.places.data()});
}

}  // namespace twinfold::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinfold::detail {

HWY_EXPORT(read_numbers);
HWY_EXPORT(read_digits);

void read_numbers(const number_column& column) { HWY_DYNAMIC_DISPATCH(read_numbers)(column); }

void read_digits(const column_view& column, std::size_t rows, digit_columns& out) {
  const number_column cells{column.text,
                            reinterpret_cast<const field_span*>(column.values),
                            column.width / sizeof(field_span),
                            nullptr,
                            0,
                            rows,
                            column.style};
  HWY_DYNAMIC_DISPATCH(read_digits)(cells, out);
  if (column.missing_markers.empty()) return;
  for (std::size_t row = 0; row < rows; ++row)
    if (is_among_markers(column.cell(row), column.missing_markers))
      out.places[row] = digit_columns::unread;
}

}  // namespace twinfold::detail
#endif
