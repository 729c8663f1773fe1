#include "columns/printing.hpp"

#include <fmt/compile.h>
#include <fmt/format.h>

#include <algorithm>

#include "columns/date_time.hpp"
#include "columns/number_forms.hpp"
#include "core/digits.hpp"
#include "core/text.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

char* print_parts(bool negative, word whole, word fraction, char* out) {
  *out = '-';
  out = print_integer(whole, out + (negative ? 1 : 0));
  if (fraction == 0) return out;
  *out = '.';
  return print_fraction(fraction, out + 1);
}

char* print_two(char before, std::int64_t number, char* out) {
  out[0] = before;
  out[1] = static_cast<char>('0' + number / 10);
  out[2] = static_cast<char>('0' + number % 10);
  return out + 3;
}

char* print_day(const date_time& date, char* out) {
  out = fmt::format_to(out, FMT_COMPILE("{:04}"), date.year);
  return print_two('-', date.day, print_two('-', date.month, out));
}

char* print_time(const date_time& time, char* out) {
  *out++ = static_cast<char>('0' + time.hour / 10);
  *out++ = static_cast<char>('0' + time.hour % 10);
  out = print_two(':', time.second, print_two(':', time.minute, out));
  if (time.nanosecond == 0) return out;
  *out = '.';
  return print_fraction(static_cast<word>(time.nanosecond) * 10 * nanoseconds_per_second, out + 1);
}

char* print_timestamp(const date_time& time, char* out) {
  out = print_day(time, out);
  *out = 'T';
  return print_time(time, out + 1);
}

/// A period counts years, quarters, months or shorter spans from 1970.
char* print_period(std::int64_t count, const std::string& frequency, char* out) {
  if (frequency == "Y-DEC" || frequency == "A-DEC") return fmt::format_to(out, "{}", 1970 + count);
  if (frequency == "Q-DEC" || frequency == "M") {
    const auto [years, part] = divide_down(count, frequency == "M" ? 12 : 4);
    return frequency == "M" ? fmt::format_to(out, "{:04}-{:02}", 1970 + years, part + 1)
                            : fmt::format_to(out, "{:04}-Q{}", 1970 + years, part + 1);
  }
  if (frequency == "D") return print_day(date_time::after_1970(count, 1), out);
  for (const auto& [name, seconds] : {std::pair("h", 3600), {"min", 60}, {"s", 1}})
    if (frequency == name)
      return print_timestamp(date_time::after_1970(count * seconds, seconds_per_day), out);
  throw input_error({}, "periods of " + quote_for_message(frequency) + " cannot be written as text",
                    "Take the result with to_pandas(), or cast the column with to_timestamp().");
}

}  // namespace

char* print_number(const fixed_point& number, char* out) {
  if (number.scale == result_scale::binary)
    return print_number(shortest_decimal(same_bits<double>(number.low)), out);
  const bool negative = number.units() < 0;
  const uint128 size = magnitude_of(number.units());
  if (number.scale == home_scale) [[likely]] {
    if (size >> 64 >= home_unit) return nullptr;
    const auto whole = static_cast<word>(size / home_unit);
    return print_parts(negative, whole, static_cast<word>(size) - whole * home_unit, out);
  }
  if (size >> 64 != 0 || number.scale > word_digits || number.scale < -wide_digits) return nullptr;
  const auto digits = static_cast<word>(size);
  if (number.scale >= 0)
    return std::fill_n(print_parts(negative, digits, 0, out), digits != 0 ? number.scale : 0, '0');
  const auto places = static_cast<unsigned>(-number.scale);
  if (places > word_digits) {
    if (digits >= home_unit || digits == 0) return nullptr;
    *out = '-';
    out = std::copy_n("0.", 2, out + (negative ? 1 : 0));
    return print_fraction(digits, std::fill_n(out, places - word_digits, '0'));
  }
  return print_parts(negative, digits / power_of_ten(places),
                     digits % power_of_ten(places) * power_of_ten(word_digits - places), out);
}

value_printer::value_printer(column_type type, const zone_rules& zones) : type_(std::move(type)) {
  if (!type_.zone.empty()) zone_ = std::make_shared<const zone_offsets>(type_.zone, zones);
}

char* value_printer::print(std::int64_t value, char* out) const {
  const std::int64_t per_second = type_.units_per_day / seconds_per_day;
  if (type_.means == meaning::flag) return fmt::format_to(out, "{}", value != 0);
  if (type_.means == meaning::period) return print_period(value, type_.frequency, out);
  if (type_.means == meaning::duration) {
    const int places = static_cast<int>(count_digits(static_cast<uint128>(per_second))) - 1;
    out = fmt::format_to(out, "{}PT", value < 0 ? "-" : "");
    return std::copy_n("S", 1,
                       print_number(fixed_point::of(false, magnitude_of(value), -places), out));
  }
  if (!date_time::can_hold(value, type_.units_per_day)) return fmt::format_to(out, "{}", value);
  date_time time = date_time::after_1970(value, type_.units_per_day);
  if (type_.means == meaning::date) return print_day(time, out);
  if (type_.means == meaning::time_of_day) return print_time(time, out);
  if (!zone_) return print_timestamp(time, out);

  const std::int64_t utc = divide_down(value, per_second).quotient;
  const int ahead = zone_->minutes_at(utc);
  const int nanosecond = time.nanosecond;
  time = date_time::after_1970(utc + std::int64_t{60} * ahead, seconds_per_day);
  time.nanosecond = nanosecond;
  out = print_two(ahead < 0 ? '-' : '+', std::abs(ahead) / 60, print_timestamp(time, out));
  return print_two(':', std::abs(ahead) % 60, out);
}

void value_printer::append(const column_view& column, std::size_t row, byte_buffer& text) const {
  if (is_text(column.stored)) return text.append(column.cell(row));
  if (type_.means != meaning::plain)
    return text.keep_to(print(column.ordinal(row), text.room_for(longest_printed)));
  if (column.stored == storage::decimals)
    return text.append(from_words(column.units(row).words, column.scale).to_string());
  const fixed_point number = column.number(row);
  if (number.scale == infinite_scale) return text.append(number.units() < 0 ? "-inf" : "inf");
  char* end = print_number(number, text.room_for(longest_printed));
  end != nullptr ? text.keep_to(end) : text.append(to_decimal(number).to_string());
}

}  // namespace twinfold::detail
