// The sample variance is (n * the sum of squares - the square of the sum) / (n * (n - 1)). The
// dividend is exact, so a large mean cancels nothing. The quotient, or its root, is estimated in
// extended precision, which settles the nearest double 99 times in 100; exact decimals settle the
// rest.
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <limits>

#include "query/finish/aggregate_reader.hpp"
#include "query/finish/number_forms.hpp"
#include "query/map/column_lanes.hpp"

namespace twinfold::detail {
namespace {

static_assert(std::numeric_limits<long double>::digits >= 64);

/// An estimate takes at most eight roundings, each within 2^-64.
constexpr long double estimate_error = 0x1p-60L;

constexpr int dividend_words = column_lanes::square_words + 1;
using wide_number = std::array<word, dividend_words>;

wide_number product(std::span<const word> a, std::span<const word> b) {
  wide_number result{};
  for (std::size_t i = 0; i < a.size(); ++i) {
    word carry = 0;
    for (std::size_t j = 0; j < b.size(); ++j) {
      const uint128 column = uint128{a[i]} * b[j] + result[i + j] + carry;
      result[i + j] = static_cast<word>(column);
      carry = static_cast<word>(column >> 64);
    }
    result[i + b.size()] = carry;
  }
  return result;
}

/// The doubles that an estimate may round to, which are equal or neighbours.
struct bracket {
  double low;
  double high;

  explicit bracket(long double estimate)
      : low(static_cast<double>(estimate * (1 - estimate_error))),
        high(static_cast<double>(estimate * (1 + estimate_error))) {}
};

class variance_reader final : public aggregate_reader {
 public:
  variance_reader(const number_column_lanes& column, bool takes_root)
      : column_(column), takes_root_(takes_root) {}

 private:
  long double estimate(long double dividend, word count) const {
    const long double variance =
        dividend / (static_cast<long double>(count) * static_cast<long double>(count - 1));
    return takes_root_ ? std::sqrt(variance) : variance;
  }

  aggregate_value value(group_entries group) const override {
    const word count = column_.count(group);
    if (count < 2) return {};
    const decimal sum = column_.read(group, column_lanes::sum);
    decimal dividend = column_.read(group, column_lanes::squares).times(count);
    dividend += -(sum * sum);

    const long double near = estimate(dividend.to_long_double(), count);
    const auto [low, high] = bracket(near);
    if (std::isinf(high))
      return {decimal::nearest(near, std::numeric_limits<double>::max_digits10)};
    if (low == high) return {decimal::shortest(low)};

    decimal middle = decimal::exactly(low);
    middle += decimal::exactly(high);
    middle = middle * decimal(false, "5", -1);
    const auto order =
        dividend <=> (takes_root_ ? middle * middle : middle).times(count).times(count - 1);
    const bool low_is_even = std::bit_cast<word>(low) % 2 == 0;
    return {
        decimal::shortest(std::is_lt(order) || (std::is_eq(order) && low_is_even) ? low : high)};
  }

  char* print_usual(const word* lanes, char* out) const override {
    const word count = lanes[column_.first_lane];
    if (count < 2) return out;
    std::array<word, column_lanes::sum_words> sum;
    std::copy_n(column_.part_in(lanes, column_lanes::sum), sum.size(), sum.begin());
    if (sum.back() >> 63 != 0) negate_words<column_lanes::sum_words>(sum.data());
    wide_number dividend = product(sum, sum);
    negate_words<dividend_words>(dividend.data());
    add_words<dividend_words>(dividend.data(),
                              product({&count, 1}, {column_.part_in(lanes, column_lanes::squares),
                                                    column_lanes::square_words})
                                  .data());

    long double units = 0;
    for (std::size_t i = dividend.size(); i-- > 0;) units = units * 0x1p64L + dividend[i];
    const auto [low, high] = bracket(estimate(units / 1e38L, count));
    if (low != high || high >= 0x1p53) return nullptr;  // Past that, it would print all digits.
    const auto [end, failure] =
        std::to_chars(out, out + row_buffer::longest_printed, low, std::chars_format::fixed);
    return failure == std::errc{} ? end : nullptr;
  }

  number_column_lanes column_;
  bool takes_root_;
};

}  // namespace

shared_reader make_variance_reader(const number_column_lanes& column, bool takes_root) {
  return std::make_shared<variance_reader>(column, takes_root);
}

}  // namespace twinfold::detail
