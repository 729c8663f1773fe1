// The sample variance is (n * the sum of squares - the square of the sum) / (n * (n - 1)). The
// dividend is exact, so a large mean cancels nothing, and the quotient or its root is rounded once.
#pragma once
#include "query/aggregates/sum.hpp"

namespace twinfold::detail {

struct squares_fold {
  static constexpr int words = 5;  // 2^64 squares of 127 bits cannot overflow 320.
  static constexpr int degree = 2;
  static constexpr bool is_additive = true;
  using partial = int128;
  static constexpr partial no_partial = 0;

  TWINFOLD_HOST_DEVICE static wide_integer<words> empty() { return {}; }
  TWINFOLD_HOST_DEVICE static wide_integer<words> of(int128 units) {
    const auto low = static_cast<word>(magnitude_of(units));
    const auto high = static_cast<word>(magnitude_of(units) >> 64);
    const uint128 middle = uint128{low} * (2 * high) + high_product(low, low);
    const uint128 upper = uint128{high} * high + (middle >> 64);
    return {low * low, static_cast<word>(middle), static_cast<word>(upper),
            static_cast<word>(upper >> 64), 0};
  }
  TWINFOLD_HOST_DEVICE static void merge(word* into, const word* from) {
    add_words<words>(into, from);
  }
  static bool update(partial& total, std::int64_t units) {
    if (total >> 126 != 0) return false;
    total += int128{units} * units;
    return true;
  }
};

struct variance_aggregate {
  static constexpr column_role role = column_role::quotient;
  fold_place<sum_fold> sum;
  fold_place<squares_fold> squares;
  bool takes_root;

  variance_aggregate(auto& layout, std::uint32_t column, bool is_deviation)
      : sum(layout.template fold<sum_fold>(column)),
        squares(layout.template fold<squares_fold>(column)),
        takes_root(is_deviation) {}

  TWINFOLD_HOST_DEVICE number_input input() const { return sum.input; }
  TWINFOLD_HOST_DEVICE fixed_point finish(const auto& state, int scale) const {
    const word count = sum.count_in(state);
    if (count < 2) return missing_number();
    big_natural dividend(squares.in(state));
    dividend.multiply(count);
    dividend.subtract(big_natural(sum.in(state)).squared());
    return double_cell(nearest_quotient(dividend, 2 * scale,
                                        big_natural(uint128{count} * (count - 1)), takes_root));
  }
  fixed_point finish(const auto& group, cell_store& cells) const {
    const word count = group.count(sum.input);
    if (count < 2 || unless_finite(group, sum.input)) return missing_number();
    decimal dividend;
    group.for_each_number(squares, [&](const decimal& part) { dividend += part; });
    dividend = dividend.times(count);
    const decimal total = exact_sum_of(group, sum);
    dividend += -(total * total);
    const decimal pairs = decimal(false, "1", 0).times(count).times(count - 1);
    return cells.add_rounded(dividend.rounded_quotient(pairs, takes_root));
  }
};

}  // namespace twinfold::detail
