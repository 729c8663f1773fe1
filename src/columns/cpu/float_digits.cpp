// A float x is the decimal n / 10^k where that quotient rounds to x, and n is so small that the
// float tells it from n + 1. No shorter decimal can then differ from it.
//
// Any other double is scaled to 17 digits and 13 more, as a product and the remainder that a fused
// multiply-add gives. Its shortest decimal is the nearest multiple of 100, 10 or 1 that lies within
// half the gap to its neighbours. What is too near a tie to tell is left unread.
#include "columns/cpu/float_digits.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "columns/cpu/float_digits.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinfold::detail::HWY_NAMESPACE {
namespace {

namespace hn = hwy::HWY_NAMESPACE;

#if HWY_HAVE_FLOAT64
using double_tag = hn::CappedTag<double, 8>;
using integer_tag = hn::RebindToSigned<double_tag>;

constexpr auto exact_powers = [] {
  std::array<double, word_digits + 1> powers{1};
  for (std::size_t i = 1; i < powers.size(); ++i) powers[i] = 10 * powers[i - 1];
  return powers;
}();

/// For whole numbers below 2^51, which then lie in the low bits of the sum.
HWY_INLINE hn::Vec<integer_tag> to_integers(hn::Vec<double_tag> whole) {
  const auto shift = hn::Set(double_tag(), 0x1.8p52);
  return hn::Sub(hn::BitCast(integer_tag(), hn::Add(whole, shift)),
                 hn::BitCast(integer_tag(), shift));
}

/// Calls step(row, values) for vectors of floats, the last of which is filled up with zeros.
template <class Tag, class Step>
HWY_INLINE void for_each_vector(Tag tag, const char* values, std::size_t rows, Step step) {
  using lane = hn::TFromD<Tag>;
  const std::size_t lanes = hn::Lanes(tag);
  std::size_t row = 0;
  for (; row + lanes <= rows; row += lanes)
    step(row, hn::LoadU(tag, reinterpret_cast<const lane*>(values) + row));
  if (row == rows) return;
  std::array<lane, 8> last{};
  std::memcpy(last.data(), values + row * sizeof(lane), (rows - row) * sizeof(lane));
  step(row, hn::LoadU(tag, last.data()));
}

/// Below `limit`, a `Tag`'s float tells each whole number from its neighbours with room to spare.
template <class Tag>
HWY_INLINE short_floats scale_floats(Tag tag, const char* values, std::size_t rows, unsigned places,
                                     hn::TFromD<Tag> limit, std::int64_t* digits) {
  const auto power = hn::Set(tag, static_cast<hn::TFromD<Tag>>(exact_powers[places]));
  auto differs = hn::Ne(power, power);
  auto is_large = differs;
  auto is_number = hn::Not(differs);
  for_each_vector(tag, values, rows, [&](std::size_t row, auto value) HWY_ATTR {
    __builtin_prefetch(values + (rows + row) * sizeof limit, 0, 2);
    const auto whole = hn::Round(hn::Mul(value, power));
    const auto back = hn::Div(whole, power);
    differs = hn::Or(differs, hn::Or(hn::Lt(back, value), hn::Gt(back, value)));
    is_large = hn::Or(is_large, hn::Ge(hn::Abs(whole), hn::Set(tag, limit)));
    is_number = hn::And(is_number, hn::Eq(value, value));
    if constexpr (sizeof limit == sizeof(double))
      hn::Store(to_integers(whole), integer_tag(), digits + row);
    else
      hn::Store(to_integers(hn::PromoteTo(double_tag(), whole)), integer_tag(), digits + row);
  });
  return {hn::AllFalse(tag, hn::Or(differs, is_large)), !hn::AllFalse(tag, is_large),
          !hn::AllTrue(tag, is_number)};
}

short_floats scale_any_floats(const column_view& column, std::size_t rows, unsigned places,
                              digit_columns& out) {
  constexpr unsigned exact_in_a_float = 10;
  if (column.width == sizeof(double))
    return scale_floats(double_tag(), column.values, rows, places, 0x1p51, out.digits.data());
  if (column.width != sizeof(float) || places > exact_in_a_float) return {};
  return scale_floats(hn::Rebind<float, double_tag>(), column.values, rows, places, 0x1p22F,
                      out.digits.data());
}
#else
short_floats scale_any_floats(const column_view& /*column*/, std::size_t /*rows*/,
                              unsigned /*places*/, digit_columns& /*out*/) {
  return {};
}
#endif

#if HWY_HAVE_FLOAT64 && HWY_NATIVE_FMA
/// Each power of ten from 10^-most_own_places up, as the sum of two doubles.
struct split_powers {
  std::array<double, 2 * most_own_places + 1> high;
  std::array<double, 2 * most_own_places + 1> low;

  split_powers() {
    const auto set = [this](int index, double first, double rest) {
      high[index] = first + rest;
      low[index] = rest - (high[index] - first);
    };
    set(most_own_places, 1, 0);
    for (int up = most_own_places, down = up; down != 0; ++up, --down) {
      const double times = 10 * high[up];
      set(up + 1, times, std::fma(10, high[up], -times) + 10 * low[up]);
      const double tenth = high[down] / 10;
      set(down - 1, tenth, (std::fma(-10, tenth, high[down]) + low[down]) / 10);
    }
  }
};

// In three loops, since one would be a longer chain than a core can overlap with the next.
void long_doubles(const char* values, std::size_t rows, digit_columns& out) {
  const double_tag tag;
  const integer_tag whole_tag;
  static const split_powers powers;
  const hn::Rebind<std::int32_t, double_tag> narrow_tag;
  const auto all = [&](double value) HWY_ATTR { return hn::Set(tag, value); };
  const auto floor_of = [&](auto value) HWY_ATTR {
    return hn::And(value, hn::BitCast(tag, hn::Set(whole_tag, std::int64_t{0x7FF} << 52)));
  };
  std::int64_t* const digits = out.digits.data();
  constexpr std::size_t room = column_batch::most_rows + digit_columns::slack;
  alignas(64) std::array<double, room> places_wanted;
  alignas(64) std::array<double, room> rests;
  alignas(64) std::array<double, room> reaches;
  alignas(64) std::array<std::int32_t, room> places_found;

  for_each_vector(tag, values, rows, [&](std::size_t row, auto value) HWY_ATTR {
    const hn::RebindToUnsigned<double_tag> bits_tag;
    const auto biased = hn::ShiftRight<52>(hn::BitCast(bits_tag, floor_of(value)));
    const auto twos = hn::Sub(hn::Or(hn::BitCast(tag, biased), all(0x1p52)), all(0x1p52 + 1023));
    // With these the product lies between 10^16 and twice 10^17.
    const auto wanted = hn::Sub(all(16), hn::Floor(hn::Mul(twos, all(0.30102999566398120))));
    const auto places = hn::Min(hn::Max(wanted, all(-most_own_places)), all(most_own_places));
    hn::Store(to_integers(hn::Add(places, all(most_own_places))), whole_tag, digits + row);
    hn::Store(hn::IfThenElse(hn::Eq(places, wanted), places, all(digit_columns::unread)), tag,
              &places_wanted[row]);
  });
  for_each_vector(tag, values, rows, [&](std::size_t row, auto value) HWY_ATTR {
    __builtin_prefetch(values + (rows + row) * sizeof(double), 0, 2);
    const auto index = hn::Load(whole_tag, digits + row);
    const auto power = hn::GatherIndex(tag, powers.high.data(), index);
    const auto excess = hn::Mul(value, hn::GatherIndex(tag, powers.low.data(), index));
    const auto product = hn::Mul(value, power);
    const auto hundreds = hn::Round(hn::Mul(product, all(0.01)));
    hn::Store(to_integers(hundreds), whole_tag, digits + row);
    hn::Store(hn::Add(hn::NegMulAdd(hundreds, all(100), product),
                      hn::Add(hn::MulSub(value, power, product), excess)),
              tag, &rests[row]);
    hn::Store(hn::Mul(hn::Mul(floor_of(value), all(0x1p-53)), power), tag, &reaches[row]);
  });
  for_each_vector(tag, values, rows, [&](std::size_t row, auto value) HWY_ATTR {
    const auto rest = hn::Load(tag, &rests[row]);
    const auto reach = hn::Load(tag, &reaches[row]);
    auto nearest = hn::Round(rest);
    auto doubt = hn::Abs(hn::Sub(hn::Abs(hn::Sub(nearest, rest)), all(0.5)));
    for (const double step : {10.0, 100.0}) {
      const auto multiple = hn::Mul(hn::Round(hn::Mul(rest, all(1 / step))), all(step));
      const auto distance = hn::Abs(hn::Sub(multiple, rest));
      const auto is_within = hn::Lt(distance, reach);
      nearest = hn::IfThenElse(is_within, multiple, nearest);
      doubt = hn::Min(hn::IfThenElse(is_within, hn::Abs(hn::Sub(distance, all(step / 2))), doubt),
                      hn::Abs(hn::Sub(distance, reach)));
    }
    const auto first = hn::Load(whole_tag, digits + row);
    const auto times_25 = hn::Add(hn::Add(hn::ShiftLeft<4>(first), hn::ShiftLeft<3>(first)), first);
    hn::Store(hn::Add(hn::ShiftLeft<2>(times_25), to_integers(nearest)), whole_tag, digits + row);

    // Below a power of two the gap is narrower, which matters unless that is short and exact.
    const auto is_even = hn::Or(hn::Gt(hn::Abs(value), floor_of(value)), hn::Eq(nearest, rest));
    const auto found =
        hn::IfThenElse(hn::And(hn::Gt(doubt, all(1e-9)), is_even),
                       hn::Load(tag, &places_wanted[row]), all(digit_columns::unread));
    hn::Store(hn::DemoteTo(narrow_tag, hn::IfThenZeroElse(hn::Eq(value, all(0)), found)),
              narrow_tag, places_found.data() + row);
  });
  std::copy_n(places_found.begin(), rows, out.places.begin());
}
#else
void long_doubles(const char* /*values*/, std::size_t /*rows*/, digit_columns& /*out*/) {}
#endif

}  // namespace
}  // namespace twinfold::detail::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinfold::detail {

HWY_EXPORT(scale_any_floats);
HWY_EXPORT(long_doubles);

short_floats read_short_floats(const column_view& column, std::size_t rows, unsigned places,
                               digit_columns& out) {
  return HWY_DYNAMIC_DISPATCH(scale_any_floats)(column, rows, places, out);
}

void read_any_floats(const column_view& column, std::size_t rows, digit_columns& out) {
  if (column.width == sizeof(double)) HWY_DYNAMIC_DISPATCH(long_doubles)(column.values, rows, out);
}

}  // namespace twinfold::detail
#endif
