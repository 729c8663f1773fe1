// Any value as text, on either device, so that an expression can be a key there too.
#pragma once
#include "query/expr/time_functions.hpp"

namespace twinfold::expr {

/// Writes backwards from the end of `longest_print` bytes.
class backward_printer {
 public:
  TWINFOLD_HOST_DEVICE explicit backward_printer(char* space)
      : end_(space + longest_print), next_(end_) {}

  TWINFOLD_HOST_DEVICE value print(const value& any, value_type type) {
    if (type == value_type::flag) return text_value(is_true(any) ? "true" : "false");
    if (type == value_type::number) return print_number(any);
    date_time date;
    if (!to_date_time(any, type == value_type::date ? seconds_per_day : 1, date))
      return out_of_range();
    if (type == value_type::time) {
      if (sign_of(any) < 0) return out_of_range();
      date.hour += static_cast<int>(24 * date.days_after_1970());
    }
    if (type != value_type::date) put_time(date);
    if (type == value_type::time) return printed();
    if (type != value_type::date) *--next_ = 'T';
    put(date.day, 2, '-');
    put(date.month, 2, '-');
    put(date.year, 4);
    return printed();
  }

 private:
  TWINFOLD_HOST_DEVICE value printed() const {
    return text_value({next_, static_cast<std::size_t>(end_ - next_)});
  }

  TWINFOLD_HOST_DEVICE void put(int number, int least_digits, char before = 0) {
    for (; least_digits-- > 0 || number != 0; number /= 10)
      *--next_ = static_cast<char>('0' + number % 10);
    if (before != 0) *--next_ = before;
  }

  TWINFOLD_HOST_DEVICE void put_time(date_time time) {
    int places = 9;
    for (; places != 0 && time.nanosecond % 10 == 0; --places) time.nanosecond /= 10;
    if (places != 0) put(time.nanosecond, places, '.');
    put(time.second, 2, ':');
    put(time.minute, 2, ':');
    put(time.hour, 2);
  }

  TWINFOLD_HOST_DEVICE value print_number(value number) {
    constexpr int most_scale = longest_print - 3;
    if (number.scale == infinite_scale) return text_value(sign_of(number) < 0 ? "-inf" : "inf");
    if (!has_units(number)) return unfinished();
    if (number.scale != 0) number = without_trailing_zeros(number);
    uint128 size = magnitude_of(number.units());
    if (number.scale < -most_scale ||
        (number.scale > 0 && number.scale + static_cast<int>(count_digits(size)) > most_scale))
      return unfinished();
    for (int zeros = number.scale; zeros > 0; --zeros) *--next_ = '0';
    for (int power = number.scale; size != 0 || power <= 0; ++power) {
      if (power == 0 && number.scale < 0) *--next_ = '.';
      const uint128 rest = size >> 64 != 0 ? size / 10 : uint128{static_cast<word>(size) / 10};
      *--next_ = static_cast<char>('0' + static_cast<int>(size - 10 * rest));
      size = rest;
    }
    if (sign_of(number) < 0) *--next_ = '-';
    return printed();
  }

  char* end_;
  char* next_;
};

}  // namespace twinfold::expr
