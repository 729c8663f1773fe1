#pragma once
#include <compare>
#include <cstdint>
#include <string>
#include <string_view>

namespace twinfold::detail {

/// An exact decimal of any length. It works a digit at a time: for results, not for rows.
class decimal {
 public:
  decimal() = default;
  /// The number `digits` * 10^exponent.
  decimal(bool negative, std::string digits, int exponent);

  /// The decimal with the fewest digits that reads back as `value`, which must be finite.
  static decimal shortest(double value);
  /// `value` must be finite, here and below.
  static decimal exactly(double value);
  /// With up to 800 significant `digits`.
  static decimal nearest(long double value, int digits);

  bool is_negative() const { return negative_; }
  /// With no zero at either end, and so none for 0.
  std::string_view digits() const { return digits_; }
  /// The power of ten of the last digit.
  int exponent() const { return exponent_; }
  /// The power of ten just above the first digit.
  int magnitude() const { return exponent_ + static_cast<int>(digits_.size()); }
  bool is_zero() const { return digits_.empty(); }

  decimal operator-() const { return {!negative_, digits_, exponent_}; }
  decimal& operator+=(const decimal& other);
  decimal operator*(const decimal& other) const;
  /// `factor` must be below 10^18.
  decimal times(std::uint64_t factor) const;
  /// The exact quotient rounded once to a double, in its shortest form. One too large for a
  /// double keeps 17 digits. `divisor` must be from 1 to 10^18.
  decimal divided_by(std::uint64_t divisor) const;
  /// The quotient without its fraction. `divisor` must not be 0.
  decimal whole_quotient(const decimal& divisor) const;
  /// The exact quotient, or its root, rounded once as by `divided_by`. `divisor` must not be 0.
  decimal rounded_quotient(const decimal& divisor, bool takes_root = false) const;
  /// Rounded to `places` after the point, ties away from zero.
  decimal rounded(int places) const;

  /// Plain digits: no exponent, no trailing zeros, no "-0".
  std::string to_string() const;
  double to_double() const;
  long double to_long_double() const;

  std::strong_ordering operator<=>(const decimal& other) const;
  bool operator==(const decimal& other) const = default;

 private:
  int digit_at(int power) const;
  std::strong_ordering compare_size(const decimal& other) const;
  std::string to_scientific() const;

  bool negative_ = false;
  std::string digits_;  // No zero at either end; empty for 0.
  int exponent_ = 0;
};

}  // namespace twinfold::detail
