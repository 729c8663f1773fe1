// Exact sums, and means that are rounded once.
#pragma once
#include <optional>

#include "query/aggregates/aggregate.hpp"

namespace twinfold::detail {

struct sum_fold {
  static constexpr int words = 3;  // 2^64 numbers of 127 bits cannot overflow 192.
  static constexpr int degree = 1;
  static constexpr bool is_additive = true;
  using partial = std::int64_t;
  static constexpr partial no_partial = 0;

  TWINFOLD_HOST_DEVICE static wide_integer<words> empty() { return {}; }
  TWINFOLD_HOST_DEVICE static wide_integer<words> of(int128 units) {
    return wide_integer<words>::of(units);
  }
  TWINFOLD_HOST_DEVICE static void merge(word* into, const word* from) {
#if defined(__x86_64__) && !defined(__CUDACC__)
    // GCC 12 takes three times the instructions to carry into the third word.
    asm("add %3, %0; adc %4, %1; adc %5, %2"
        : "+&r"(into[0]), "+&r"(into[1]), "+r"(into[2])
        : "rm"(from[0]), "rm"(from[1]), "rm"(from[2])
        : "cc");
#else
    const uint128 addend = uint128{from[1]} << 64 | from[0];
    const uint128 lower = (uint128{into[1]} << 64 | into[0]) + addend;
    into[0] = static_cast<word>(lower);
    into[1] = static_cast<word>(lower >> 64);
    into[2] += from[2] + (lower < addend ? 1 : 0);
#endif
  }
  static bool update(partial& total, std::int64_t units) {
    partial more = 0;
    if (__builtin_add_overflow(total, units, &more)) return false;
    total = more;
    return true;
  }
};

/// Of the finite numbers of a group.
decimal exact_sum_of(const auto& group, fold_place<sum_fold> sum) {
  decimal total;
  group.for_each_number(sum, [&](const decimal& part) { total += part; });
  return total;
}

/// What a group's sum and mean are where it has no numbers, or infinite ones.
std::optional<fixed_point> unless_finite(const auto& group, number_input input) {
  const bool above = group.has_infinity(input, false);
  const bool below = group.has_infinity(input, true);
  if (above != below) return infinity(below);
  if (above || group.count(input) == 0) return missing_number();
  return std::nullopt;
}

struct sum_aggregate {
  static constexpr column_role role = column_role::sum;
  fold_place<sum_fold> sum;

  sum_aggregate(auto& layout, std::uint32_t column) : sum(layout.template fold<sum_fold>(column)) {}

  TWINFOLD_HOST_DEVICE number_input input() const { return sum.input; }
  TWINFOLD_HOST_DEVICE fixed_point finish(const auto& state, int scale) const {
    if (sum.count_in(state) == 0) return missing_number();
    const auto total = sum.in(state);
    return total.fits_two_words() ? fixed_point_at(total.low_words(), scale) : unfinished();
  }
  fixed_point finish(const auto& group, cell_store& cells) const {
    if (const auto special = unless_finite(group, sum.input)) return *special;
    return cells.add(exact_sum_of(group, sum));
  }
};

/// How many numbers a sum has taken, which its state knows anyway.
struct number_count_aggregate {
  static constexpr column_role role = column_role::count;
  fold_place<sum_fold> sum;

  number_count_aggregate(auto& layout, std::uint32_t column)
      : sum(layout.template fold<sum_fold>(column)) {}

  TWINFOLD_HOST_DEVICE number_input input() const { return sum.input; }
  TWINFOLD_HOST_DEVICE fixed_point finish(const auto& state, int /*scale*/) const {
    return {sum.count_in(state), 0, 0};
  }
  fixed_point finish(const auto& group, cell_store& /*cells*/) const {
    return {group.count(sum.input), 0, 0};
  }
};

struct mean_aggregate {
  static constexpr column_role role = column_role::quotient;
  fold_place<sum_fold> sum;

  mean_aggregate(auto& layout, std::uint32_t column)
      : sum(layout.template fold<sum_fold>(column)) {}

  TWINFOLD_HOST_DEVICE number_input input() const { return sum.input; }
  TWINFOLD_HOST_DEVICE fixed_point finish(const auto& state, int scale) const {
    const word count = sum.count_in(state);
    if (count == 0) return missing_number();
    const auto total = sum.in(state);
    if (total.fits_two_words()) return double_cell(nearest_double(total.low_words(), scale, count));
    const double size =
        nearest_quotient(big_natural(total), scale, big_natural(uint128{count}), false);
    return double_cell(total.is_negative() ? -size : size);
  }
  fixed_point finish(const auto& group, cell_store& cells) const {
    if (const auto special = unless_finite(group, sum.input)) return *special;
    return cells.add_rounded(exact_sum_of(group, sum).divided_by(group.count(sum.input)));
  }
};

}  // namespace twinfold::detail
