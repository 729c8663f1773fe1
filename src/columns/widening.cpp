#include "columns/widening.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <limits>

#include "columns/cpu/readers.hpp"
#include "columns/number_forms.hpp"

namespace twinfold::detail {
namespace {

int digits_before_point(const column_type& type) {
  constexpr int of_integers[] = {3, 5, 10, 20};
  return type.stored == storage::decimals ? type.precision - type.places
                                          : of_integers[std::countr_zero(type.width)];
}

std::optional<column_type> common_number(const column_type& one, const column_type& other) {
  const auto either_is = [&](storage kind) { return one.stored == kind || other.stored == kind; };
  if (either_is(storage::floats)) return column_type("g");
  if (!either_is(storage::decimals)) {
    if (one.stored == other.stored) return one.width > other.width ? one : other;
    const auto signed_width = [](const column_type& type) {
      return type.stored == storage::unsigned_integers ? 2 * type.width : type.width;
    };
    if (const std::size_t width = std::max(signed_width(one), signed_width(other)); width <= 8)
      return column_type({&"csil"[std::countr_zero(width)], 1});
  }
  const int places = std::max(one.places, other.places);
  const int precision = places + std::max(digits_before_point(one), digits_before_point(other));
  if (precision > 2 * wide_digits) return std::nullopt;
  return column_type(
      fmt::format("d:{},{}{}", precision, places, precision > wide_digits ? ",256" : ""));
}

std::optional<column_type> common_time(const column_type& one, const column_type& other) {
  if ((one.means != other.means && !(one.has_date() && other.has_date())) ||
      one.zone.empty() != other.zone.empty() || one.frequency != other.frequency)
    return std::nullopt;
  const column_type& finer = one.units_per_day >= other.units_per_day ? one : other;
  return one.zone == other.zone ? finer : column_type(finer.format.substr(0, 4) + "UTC");
}

}  // namespace

std::optional<column_type> common_type(const column_type& one, const column_type& other) {
  if (other.stored == storage::nulls || one.stored == storage::other) return one;
  if (one.stored == storage::nulls || other.stored == storage::other) return other;
  if (one.format == other.format && one.frequency == other.frequency) return one;
  if (one.is_text() && other.is_text())
    return column_type(one.is_utf8 && other.is_utf8 ? "u" : "z");
  if (one.is_number() && other.is_number()) return common_number(one, other);
  if (one.is_text() || other.is_text()) return std::nullopt;
  return common_time(one, other);
}

std::string describe(const column_type& type) {
  switch (type.means) {
    case meaning::flag: return "booleans";
    case meaning::date: return "dates";
    case meaning::time_of_day: return "times of day";
    case meaning::timestamp:
      return type.zone.empty() ? "timestamps with no zone" : "timestamps in " + type.zone;
    case meaning::duration: return "durations";
    case meaning::period: return "periods of " + type.frequency;
    case meaning::plain: break;
  }
  if (type.is_text()) return "text";
  if (type.stored == storage::decimals)
    return fmt::format("decimal({}, {})", type.precision, type.places);
  return fmt::format("{}{}",
                     type.stored == storage::floats              ? "float"
                     : type.stored == storage::unsigned_integers ? "uint"
                                                                 : "int",
                     8 * type.width);
}

column_view column_widener::to_spans(const column_view& values, std::size_t count) {
  field_span* const spans = made_.room_for<field_span>(count);
  const auto width = static_cast<std::uint32_t>(values.width);
  for (std::uint32_t i = 0; i < count; ++i) spans[i] = {i * width, (i + 1) * width};
  return spanned_texts(spans, {values.values, count * width});
}

bool column_widener::to_doubles(const column_view& values, std::size_t count) {
  auto* const doubles = made_.room_for<double>(count);
  if (values.width > sizeof(int128)) return false;
  for (std::size_t i = 0; i < count; ++i) {
    if (values.is_null(i)) {
      doubles[i] = std::numeric_limits<double>::quiet_NaN();
      continue;
    }
    const fixed_point number = values.number(i);
    doubles[i] = to_double(number, nullptr);
    if (values.stored == storage::floats) continue;
    const fixed_point given = without_trailing_zeros(number);
    const fixed_point kept = without_trailing_zeros(decimal_of(doubles[i]));
    if (given.units() != kept.units() || given.scale != kept.scale) return false;
  }
  return true;
}

bool column_widener::to_integers(const column_view& values, std::size_t count, std::int64_t factor,
                                 const column_type& to) {
  char* const made = made_.room_for(count * to.width);
  const int tens = to.places + values.scale;
  if (to.width == sizeof(word) && values.width <= sizeof(word) && tens == 0) {
    auto* const integers = reinterpret_cast<std::int64_t*>(made);
    const std::int64_t* const given = read_ordinals(values, count, integers);
    bool overflows = false;
    for (std::size_t i = 0; i < count; ++i) {
      std::int64_t product = 0;
      overflows |= __builtin_mul_overflow(given[i], factor, &product);
      integers[i] = product;
    }
    return !overflows;
  }
  for (std::size_t i = 0; i < count; ++i) {
    wide_integer<4> units = values.units(i);
    scale_words(units.words, 4, tens);
    std::memcpy(made + i * to.width, units.words, to.width);
  }
  return true;
}

std::optional<column_view> column_widener::widen(const column_view& values, std::size_t count,
                                                 const column_type& from, const column_type& to) {
  if (to.is_text()) return values.stored == storage::fixed_text ? to_spans(values, count) : values;
  const bool is_alike = values.width == to.width && values.scale == -to.places &&
                        (values.stored == storage::floats) == (to.stored == storage::floats) &&
                        from.units_per_day == to.units_per_day;
  if (is_alike) return to.view_of(values.values);
  const bool fits = to.stored == storage::floats
                        ? to_doubles(values, count)
                        : to_integers(values, count, to.units_per_day / from.units_per_day, to);
  return fits ? std::optional(to.view_of(made_.data())) : std::nullopt;
}

}  // namespace twinfold::detail
