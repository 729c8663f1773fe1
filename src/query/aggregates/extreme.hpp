// The least and the greatest number. Those of texts and dates are in pick.hpp.
#pragma once
#include <optional>

#include "query/aggregates/aggregate.hpp"

namespace twinfold::detail {

template <bool IsMax>
struct extreme_fold {
  static constexpr int words = 2;
  static constexpr int degree = 1;
  static constexpr bool is_additive = false;
  using partial = std::int64_t;
  static constexpr partial no_partial = IsMax ? INT64_MIN : INT64_MAX;

  TWINFOLD_HOST_DEVICE static wide_integer<words> empty() {
    return {IsMax ? 0 : ~word{0}, static_cast<word>(no_partial)};
  }
  TWINFOLD_HOST_DEVICE static wide_integer<words> of(int128 units) {
    return wide_integer<words>::of(units);
  }
  TWINFOLD_HOST_DEVICE static bool prefers(auto offered, auto held) {
    return IsMax ? held < offered : offered < held;
  }
  TWINFOLD_HOST_DEVICE static void merge(word* into, const word* from) {
    const auto held = static_cast<int128>(uint128{into[1]} << 64 | into[0]);
    const auto offered = static_cast<int128>(uint128{from[1]} << 64 | from[0]);
    const bool wins = prefers(offered, held);
    into[0] = wins ? from[0] : into[0];
    into[1] = wins ? from[1] : into[1];
  }
  static bool update(partial& best, std::int64_t units) {
    best = prefers(units, best) ? units : best;
    return true;
  }
};

template <bool IsMax>
struct extreme_aggregate {
  static constexpr column_role role = column_role::value;
  fold_place<extreme_fold<IsMax>> best;

  extreme_aggregate(auto& layout, std::uint32_t column)
      : best(layout.template fold<extreme_fold<IsMax>>(column)) {}

  TWINFOLD_HOST_DEVICE number_input input() const { return best.input; }
  TWINFOLD_HOST_DEVICE fixed_point finish(const auto& state, int scale) const {
    return best.count_in(state) == 0 ? missing_number()
                                     : fixed_point_at(best.in(state).low_words(), scale);
  }
  fixed_point finish(const auto& group, cell_store& cells) const {
    if (group.has_infinity(best.input, !IsMax)) return infinity(!IsMax);
    std::optional<decimal> found;
    group.for_each_number(best, [&](const decimal& offered) {
      if (!found || (IsMax ? *found < offered : offered < *found)) found = offered;
    });
    if (found) return cells.add(*found);
    return group.has_infinity(best.input, IsMax) ? infinity(IsMax) : missing_number();
  }
};

using min_fold = extreme_fold<false>;
using max_fold = extreme_fold<true>;
using min_aggregate = extreme_aggregate<false>;
using max_aggregate = extreme_aggregate<true>;

}  // namespace twinfold::detail
