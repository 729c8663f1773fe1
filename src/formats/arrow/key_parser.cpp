#include "formats/arrow/key_parser.hpp"

#include <charconv>
#include <cstring>
#include <limits>
#include <optional>
#include <utility>

#include "columns/date_time.hpp"
#include "formats/arrow/array_builder.hpp"

namespace twinfold::arrow {
namespace {

using namespace detail;

template <class Float>
bool parse_float(std::string_view text, Float& value) {
  text = strip_spaces(text);
  if (text.starts_with('+')) text.remove_prefix(1);
  const auto [end, failure] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (text.empty() || end != text.data() + text.size()) return false;
  if (failure == std::errc{}) return true;
  // Beyond the type's range, which rounds to an infinity or to zero.
  const number_text number = scan_number(text);
  const bool is_small = number.status == number_status::valid
                            ? number.exponent + static_cast<int>(number.digit_count) < 0
                            : text.find("e-") != text.npos || text.find("0.") <= 1;
  value = is_small ? 0 : std::numeric_limits<Float>::infinity();
  if (text[0] == '-') value = -value;
  return true;
}

/// `text` in units of 10^-places, where it has up to `precision` digits as those.
std::optional<wide_integer<4>> parse_units(std::string_view text, int places, int precision) {
  number_text number = scan_number(strip_spaces(text));
  const int zeros = number.digit_count == 0 ? 0 : number.exponent + places;
  if (number.status != number_status::valid || zeros < 0 ||
      static_cast<int>(number.digit_count) + zeros > precision)
    return std::nullopt;
  wide_integer<4> units{};
  while (number.digit_count != 0) {
    multiply_words(units.words, 4, 10);
    add_words<4>(units.words, wide_integer<4>::of(number.take_digit() - '0').words);
  }
  scale_words(units.words, 4, zeros);
  if (number.negative) negate_words<4>(units.words);
  return units;
}

/// Nothing where `text` is no date, or is finer than the type.
std::optional<int128> parse_date(std::string_view text, const column_type& type,
                                 std::string_view format) {
  date_time date;
  if (!read_date(text, format, date) || (type.means == meaning::date && date.has_time))
    return std::nullopt;
  const int128 nanoseconds =
      int128{date.seconds_after_1970()} * nanoseconds_per_second + date.nanosecond;
  const std::int64_t unit = seconds_per_day * nanoseconds_per_second / type.units_per_day;
  return nanoseconds % unit == 0 ? std::optional(nanoseconds / unit) : std::nullopt;
}

}  // namespace

key_parser::key_parser(column_type type, std::string date_format, std::string markers)
    : type_(std::move(type)), date_format_(std::move(date_format)), markers_(std::move(markers)) {}

column_view key_parser::parse(const column_view& texts, std::size_t rows) {
  column_view parsed = type_.view_of(nullptr);
  if (type_.stored == storage::bits) parsed = column_type("C").view_of(nullptr);
  values_.assign(rows * parsed.width, 0);
  validity_.assign(rows / 8 + 1, 0);
  for (std::size_t row = 0; row < rows; ++row) {
    const bytes cell = texts.is_null(row) ? bytes() : texts.cell(row);
    if (marks_missing(strip_spaces(cell)) || is_among_markers(cell, markers_)) continue;
    if (!parse(cell, values_.data() + row * parsed.width)) throw array_builder::refusal{row};
    validity_[row / 8] |= static_cast<char>(1 << row % 8);
  }
  parsed.values = values_.data();
  parsed.validity = {validity_.data()};
  return parsed;
}

bool key_parser::parse(std::string_view text, char* value) const {
  const auto store = [&](const auto& parsed) {
    std::memcpy(value, &parsed, std::max(type_.width, std::size_t{1}));
    return true;
  };
  switch (type_.stored) {
    case storage::bits:
      if (text == "1" || equal_but_for_case(text, "true")) return store(true);
      return text == "0" || equal_but_for_case(text, "false");
    case storage::signed_integers:
    case storage::unsigned_integers: return parse_integer(text, value);
    case storage::floats:
      if (double wide = 0; type_.width == sizeof wide)
        return parse_float(text, wide) && store(wide);
      if (float single = 0; parse_float(text, single))
        return type_.width == sizeof single ? store(single) : store(float16(single));
      return false;
    case storage::decimals: {
      const auto units = parse_units(text, type_.places, type_.precision);
      return units && store(*units);
    }
    default: return false;
  }
}

bool key_parser::parse_integer(std::string_view text, char* value) const {
  std::optional<int128> found;
  if (type_.has_date())
    found = parse_date(text, type_, date_format_);
  else if (const auto units = parse_units(text, 0, word_digits + 1))
    found = units->low_words();
  if (!found) return false;
  std::memcpy(value, &*found, type_.width);
  const int128 span = int128{1} << (8 * type_.width);
  const int128 least = type_.stored == storage::signed_integers ? -span / 2 : 0;
  return *found >= least && *found < least + span;
}

}  // namespace twinfold::arrow
