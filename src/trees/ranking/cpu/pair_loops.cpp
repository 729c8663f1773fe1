#include "trees/ranking/cpu/pair_loops.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trees/ranking/cpu/pair_loops.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinfold::trees::HWY_NAMESPACE {

void find_odds(const ranked_query& query) {
  const double highest = query.margins[0];
  const double* margins = query.margins;
  double* odds = query.odds;
  for (std::size_t i = 0, count = query.size; i < count; ++i)
    odds[i] = odds_of(margins[i], highest);
}

/// Leaves each pair's derivatives in `pulls` and `curvatures`, by the later row's place.
template <bool WeighsGains, bool DividesByDistance>
void compare_with_later(const ranked_query query, std::size_t place, double* HWY_RESTRICT gradients,
                        double* HWY_RESTRICT hessians, double* HWY_RESTRICT pulls,
                        double* HWY_RESTRICT curvatures) {
  const pair_member early = query.as_early(place);
  for (std::size_t i = place + 1; i < query.size; ++i) {
    const real_pair found =
        pair_rule{WeighsGains, DividesByDistance}.compare(early, query.as_late(i));
    gradients[i] -= pulls[i] = found.g;
    hessians[i] += curvatures[i] = found.h;
  }
}

void compare_top(const ranked_query& query, pair_rule rule, std::size_t count,
                 pair_totals& totals) {
  constexpr std::array loops = {compare_with_later<false, false>, compare_with_later<false, true>,
                                compare_with_later<true, false>, compare_with_later<true, true>};
  const auto loop = loops[(rule.weighs_gains ? 2 : 0) + (rule.divides_by_distance ? 1 : 0)];
  const std::size_t rows = query.size;
  totals.gradients.assign(rows, 0);
  totals.hessians.assign(rows, 0);
  totals.pull = 0;
  totals.scratch.assign(2 * (rows + pair_lanes), 0);
  double* pulls = totals.scratch.data();
  double* curvatures = pulls + rows + pair_lanes;
  using lanes = std::array<double, pair_lanes>;
  const auto total = [](const lanes& parts) {
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  };
  for (std::size_t place = 0; place < std::min(count, rows); ++place) {
    loop(query, place, totals.gradients.data(), totals.hessians.data(), pulls, curvatures);
    lanes gradient = {};
    lanes hessian = {};
    lanes pull = {};
    for (std::size_t first = place + 1; first < rows; first += pair_lanes) {
#pragma GCC unroll 1
      for (std::size_t i = 0; i < pair_lanes; ++i) {
        gradient[i] += pulls[first + i];
        hessian[i] += curvatures[first + i];
        pull[i] += std::abs(pulls[first + i]);
      }
    }
    totals.gradients[place] += total(gradient);
    totals.hessians[place] += total(hessian);
    totals.pull += total(pull);
  }
}

}  // namespace twinfold::trees::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinfold::trees {

HWY_EXPORT(find_odds);
HWY_EXPORT(compare_top);

void find_odds(const ranked_query& query) { HWY_DYNAMIC_DISPATCH(find_odds)(query); }

void compare_top(const ranked_query& query, pair_rule rule, std::size_t count,
                 pair_totals& totals) {
  HWY_DYNAMIC_DISPATCH(compare_top)(query, rule, count, totals);
}

}  // namespace twinfold::trees
#endif
