#include "core/decimal.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <utility>

namespace twinfold::detail {
namespace {

char digit_char(std::uint64_t value) { return static_cast<char>('0' + value); }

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

decimal decimal::shortest(double value) {
  char text[32];  // d.ddde-dd
  char* end =
      std::to_chars(text, std::end(text), std::fabs(value), std::chars_format::scientific).ptr;
  char* mark = std::find(text, end, 'e');
  int exponent = 0;
  std::from_chars(mark + (mark[1] == '+' ? 2 : 1), end, exponent);
  std::string digits(text, std::remove(text, mark, '.'));
  exponent -= static_cast<int>(digits.size()) - 1;
  return {value < 0, std::move(digits), exponent};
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
double decimal::to_double() const {
  const std::string text = (negative_ ? "-0" : "0") + digits_ + "e" + std::to_string(exponent_);
  return std::strtod(text.c_str(), nullptr);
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
