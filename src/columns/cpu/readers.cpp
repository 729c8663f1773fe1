#include "columns/cpu/readers.hpp"

#include <algorithm>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "columns/cpu/readers.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinfold::detail::HWY_NAMESPACE {
namespace {

template <class Integer>
void widen_all(const char* HWY_RESTRICT values, std::size_t rows, std::int64_t* HWY_RESTRICT out) {
  for (std::size_t row = 0; row < rows; ++row) {
    Integer value;
    std::memcpy(&value, values + row * sizeof value, sizeof value);
    out[row] = value;  // NOLINT(bugprone-signed-char-misuse)
  }
}

// The compiler makes vectors of these loops, for each target.
void widen(const char* values, std::size_t width, bool is_signed, std::size_t rows,
           std::int64_t* out) {
  if (width == 8) return widen_all<std::int64_t>(values, rows, out);
  if (width == 4)
    return (is_signed ? widen_all<std::int32_t> : widen_all<std::uint32_t>)(values, rows, out);
  if (width == 2)
    return (is_signed ? widen_all<std::int16_t> : widen_all<std::uint16_t>)(values, rows, out);
  (is_signed ? widen_all<std::int8_t> : widen_all<std::uint8_t>)(values, rows, out);
}

}  // namespace
}  // namespace twinfold::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinfold::detail {

HWY_EXPORT(widen);

const std::int64_t* widen_integers(const char* values, std::size_t width, bool is_signed,
                                   std::size_t rows, std::int64_t* space) {
  if (width == sizeof *space && reinterpret_cast<std::uintptr_t>(values) % sizeof *space == 0)
    return reinterpret_cast<const std::int64_t*>(values);
  HWY_DYNAMIC_DISPATCH(widen)(values, width, is_signed, rows, space);
  return space;
}

const std::int64_t* read_ordinals(const column_view& column, std::size_t rows,
                                  std::int64_t* space) {
  if (column.is_dictionary() || column.width == 0) {
    for (std::size_t row = 0; row < rows; ++row)
      space[row] = column.is_null(row) ? 0 : column.ordinal(row);
    return space;
  }
  const std::int64_t* bits = widen_integers(
      column.values, column.width, column.stored != storage::unsigned_integers, rows, space);
  if (column.stored != storage::floats) return bits;
  std::transform(bits, bits + rows, space, [width = column.width](std::int64_t each) {
    return column_view::flip_sign_form(each, width);
  });
  return space;
}

std::size_t list_nulls(const column_view& column, std::size_t rows, std::uint32_t* nulls) {
  if (!column.may_have_nulls()) return 0;
  std::size_t count = 0;
  if (column.is_dictionary() || column.stored == storage::nulls) {
    for (std::uint32_t row = 0; row < rows; ++row)
      if (column.is_null(row)) nulls[count++] = row;
    return count;
  }
  constexpr std::size_t step = 56;  // So many bits lie in one word, wherever they start.
  for (std::size_t first = 0; first < rows; first += step) {
    const std::size_t bit = column.validity.offset + first;
    const std::size_t taken = std::min(step, rows - first);
    word valid = 0;
    std::memcpy(&valid, column.validity.bits + bit / 8, divide_up(bit % 8 + taken, 8));
    for (word left = ~(valid >> bit % 8) & ((word{1} << taken) - 1); left != 0; left &= left - 1)
      nulls[count++] = static_cast<std::uint32_t>(first + lowest_set_bit(left));
  }
  return count;
}

}  // namespace twinfold::detail
#endif
