#include "core/decimal.hpp"

#include <algorithm>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <limits>
#include <utility>
#include <vector>

namespace twinfold::detail {
namespace {

char digit_char(std::uint64_t value) { return static_cast<char>('0' + value); }

constexpr int most_digits_of_a_double = 767;

/// `precision` is the digits after the first; without it, the fewest that read back.
decimal from_floating_point(auto value, auto... precision) {
  char text[832];  // d.ddde-dd
  char* end = std::to_chars(text, std::end(text), std::fabs(value), std::chars_format::scientific,
                            precision...)
                  .ptr;
  char* mark = std::find(text, end, 'e');
  int exponent = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  std::string digits(text, std::remove(text, mark, '.'));
  exponent -= static_cast<int>(digits.size()) - 1;
  return {value < 0, std::move(digits), exponent};
}

}  // namespace

decimal::decimal(bool negative, std::string digits, int exponent) {
  const std::size_t last = digits.find_last_not_of('0');
  if (last == std::string::npos) return;
  negative_ = negative;
  exponent_ = exponent + static_cast<int>(digits.size() - 1 - last);
  digits.resize(last + 1);
  digits.erase(0, digits.find_first_not_of('0'));
  digits_ = std::move(digits);
}

decimal decimal::shortest(double value) { return from_floating_point(value); }

decimal decimal::exactly(double value) {
  return from_floating_point(value, most_digits_of_a_double - 1);
}

decimal decimal::nearest(long double value, int digits) {
  return from_floating_point(value, digits - 1);
}

int decimal::digit_at(int power) const {
  if (power < exponent_ || power >= magnitude()) return 0;
  return digits_[static_cast<std::size_t>(magnitude() - 1 - power)] - '0';
}

std::strong_ordering decimal::compare_size(const decimal& other) const {
  if (digits_.empty() || other.digits_.empty()) return digits_.size() <=> other.digits_.size();
  if (magnitude() != other.magnitude()) return magnitude() <=> other.magnitude();
  return digits_ <=> other.digits_;
}

std::strong_ordering decimal::operator<=>(const decimal& other) const {
  if (negative_ != other.negative_) return other.negative_ <=> negative_;
  return negative_ ? other.compare_size(*this) : compare_size(other);
}

decimal& decimal::operator+=(const decimal& other) {
  const bool other_is_larger = std::is_lt(compare_size(other));
  const decimal& large = other_is_larger ? other : *this;
  const decimal& small = other_is_larger ? *this : other;
  const int sign = large.negative_ == small.negative_ ? 1 : -1;
  const int lowest = std::min(large.exponent_, small.exponent_);

  std::string digits;
  int carry = 0;
  for (int power = lowest; power <= large.magnitude(); ++power) {
    const int column = large.digit_at(power) + sign * small.digit_at(power) + carry;
    carry = column < 0 ? -1 : column / 10;
    digits += digit_char(static_cast<std::uint64_t>(column - 10 * carry));
  }
  std::reverse(digits.begin(), digits.end());
  return *this = decimal(large.negative_, std::move(digits), lowest);
}

decimal decimal::operator*(const decimal& other) const {
  std::vector<std::uint32_t> columns(digits_.size() + other.digits_.size());
  for (std::size_t i = 0; i < digits_.size(); ++i)
    for (std::size_t j = 0; j < other.digits_.size(); ++j)
      columns[i + j + 1] +=
          static_cast<std::uint32_t>((digits_[i] - '0') * (other.digits_[j] - '0'));
  std::string digits(columns.size(), '0');
  std::uint32_t carry = 0;
  for (std::size_t i = columns.size(); i-- > 0; carry /= 10) {
    carry += columns[i];
    digits[i] = digit_char(carry % 10);
  }
  return {negative_ != other.negative_, std::move(digits), exponent_ + other.exponent_};
}

decimal decimal::times(std::uint64_t factor) const {
  std::string digits;
  std::uint64_t carry = 0;
  for (int power = exponent_; power < magnitude() || carry != 0; ++power) {
    carry += factor * static_cast<std::uint64_t>(digit_at(power));
    digits += digit_char(carry % 10);
    carry /= 10;
  }
  std::reverse(digits.begin(), digits.end());
  return {negative_, std::move(digits), exponent_};
}

// With no point in the text, the locale does not matter.
std::string decimal::to_scientific() const {
  return (negative_ ? "-0" : "0") + digits_ + "e" + std::to_string(exponent_);
}

double decimal::to_double() const { return std::strtod(to_scientific().c_str(), nullptr); }

long double decimal::to_long_double() const {
  return std::strtold(to_scientific().c_str(), nullptr);
}

decimal decimal::divided_by(std::uint64_t divisor) const {
  // Long division, until the digits still to come cannot change the rounding. That ends, since a
  // quotient that lies exactly between two doubles has finitely many digits.
  constexpr int digits_per_round = 40;
  std::string digits;
  std::uint64_t remainder = 0;
  for (int power = magnitude();;) {
    for (int i = 0; i < digits_per_round; ++i) {
      remainder = 10 * remainder + static_cast<std::uint64_t>(digit_at(--power));
      digits += digit_char(remainder / divisor);
      remainder %= divisor;
    }
    const decimal cut(negative_, digits, power);
    const double nearest = cut.to_double();
    if (std::isinf(nearest)) return cut.rounded(17 - cut.magnitude());
    if (remainder == 0 && power <= exponent_) return shortest(nearest);
    decimal next(negative_, "1", power);
    next += cut;
    if (next.to_double() == nearest) return shortest(nearest);
  }
}

decimal decimal::whole_quotient(const decimal& divisor) const {
  decimal rest(false, digits_, exponent_);
  std::string digits;
  for (int power = magnitude() - divisor.magnitude(); power >= 0; --power) {
    const decimal step(true, divisor.digits_, divisor.exponent_ + power);
    for (digits += '0'; std::is_gteq(rest.compare_size(step)); ++digits.back()) rest += step;
  }
  return {negative_ != divisor.negative_, std::move(digits), 0};
}

// An estimate is moved until the exact value lies between the midpoints to its two neighbours.
decimal decimal::rounded_quotient(const decimal& divisor, bool takes_root) const {
  if (is_zero()) return {};
  const auto leading = [](const decimal& number) {
    return decimal(false, number.digits_, -static_cast<int>(number.digits_.size()))
        .to_long_double();
  };
  const int tens = magnitude() - divisor.magnitude();
  const long double ratio = leading(*this) / leading(divisor);
  const decimal start = nearest(takes_root ? std::sqrt(ratio * (tens % 2 != 0 ? 10 : 1)) : ratio,
                                std::numeric_limits<double>::max_digits10);
  const bool negative = negative_ != divisor.negative_;
  const int shift = takes_root ? (tens - (tens % 2 != 0 ? 1 : 0)) / 2 : tens;
  double value = decimal(false, start.digits_, start.exponent_ + shift).to_double();
  if (value > std::numeric_limits<double>::max() * (1 - 0x1p-50))
    return {negative, start.digits_, start.exponent_ + shift};

  const auto rounds_above = [&](double low) {
    decimal middle = exactly(low);
    middle += exactly(std::nextafter(low, HUGE_VAL));
    middle = middle * decimal(false, "5", -1);
    const auto order = compare_size((takes_root ? middle * middle : middle) * divisor);
    return std::is_gt(order) || (std::is_eq(order) && std::bit_cast<std::uint64_t>(low) % 2 != 0);
  };
  while (rounds_above(value)) value = std::nextafter(value, HUGE_VAL);
  while (value != 0 && !rounds_above(std::nextafter(value, 0))) value = std::nextafter(value, 0);
  return shortest(negative ? -value : value);
}

decimal decimal::rounded(int places) const {
  if (exponent_ >= -places) return *this;
  const auto kept = static_cast<std::size_t>(std::max(0, magnitude() + places));
  decimal result(negative_, digits_.substr(0, kept), -places);
  if (digit_at(-places - 1) >= 5) result += decimal(negative_, "1", -places);
  return result;
}

std::string decimal::to_string() const {
  std::string text = negative_ ? "-" : "";
  for (int power = std::max(magnitude(), 1) - 1; power >= std::min(exponent_, 0); --power) {
    if (power == -1) text += '.';
    text += digit_char(static_cast<std::uint64_t>(digit_at(power)));
  }
  return text;
}

}  // namespace twinfold::detail
