#include "trees/ranking/ranked_query.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "trees/ranking/ranked_query.cpp"
#include <hwy/foreach_target.h>
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace twinfold::trees::HWY_NAMESPACE {

/// Sums have this many running parts, whatever a vector holds.
constexpr std::size_t pair_lanes = 8;

void find_odds(ranked_query& query) {
  constexpr double least_exponent = -200;  // So that no product of two odds is 0.
  const double top = query.margins[0];
  const double* margins = query.margins.data();
  double* odds = query.odds.data();
  for (std::size_t i = 0, count = query.odds.size(); i < count; ++i)
    odds[i] = portable_exp(larger(margins[i] - top, least_exponent));
}

/// Leaves each pair's derivatives in `pulls` and `curvatures`, by the later row's place.
template <bool WeighsGains, bool DividesByDistance>
void compare_with_later(const ranked_query& query, std::size_t place,
                        double* HWY_RESTRICT gradients, double* HWY_RESTRICT hessians,
                        double* HWY_RESTRICT pulls, double* HWY_RESTRICT curvatures) {
  const pair_member early = query.as_early(place);
  const double* margins = query.margins.data();
  const double* odds = query.odds.data();
  const double* gains = query.gains.data();
  const double* worths = query.late_worths.data();
  for (std::size_t i = place + 1, count = query.margins.size(); i < count; ++i) {
    const real_pair found = pair_rule{WeighsGains, DividesByDistance}.compare(
        early, {margins[i], odds[i], gains[i], worths[i]});
    gradients[i] -= pulls[i] = found.g;
    hessians[i] += curvatures[i] = found.h;
  }
}

void compare_top(ranked_query& query, std::size_t count) {
  constexpr std::array loops = {compare_with_later<false, false>, compare_with_later<false, true>,
                                compare_with_later<true, false>, compare_with_later<true, true>};
  const auto loop =
      loops[(query.rule.weighs_gains ? 2 : 0) + (query.rule.divides_by_distance ? 1 : 0)];
  const std::size_t rows = query.margins.size();
  query.scratch.assign(2 * (rows + pair_lanes), 0);
  double* pulls = query.scratch.data();
  double* curvatures = pulls + rows + pair_lanes;
  using lanes = std::array<double, pair_lanes>;
  const auto total = [](const lanes& parts) {
    return std::accumulate(parts.begin(), parts.end(), 0.0);
  };
  lanes pushes = {};
  for (std::size_t place = 0; place < std::min(count, rows); ++place) {
    loop(query, place, query.gradients.data(), query.hessians.data(), pulls, curvatures);
    lanes gradient = {};
    lanes hessian = {};
    for (std::size_t first = place + 1; first < rows; first += pair_lanes) {
#pragma GCC unroll 1
      for (std::size_t i = 0; i < pair_lanes; ++i) {
        gradient[i] += pulls[first + i];
        hessian[i] += curvatures[first + i];
        pushes[i] += std::abs(pulls[first + i]);
      }
    }
    query.gradients[place] += total(gradient);
    query.hessians[place] += total(hessian);
  }
  query.total_push = 2 * total(pushes);
}

}  // namespace twinfold::trees::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace twinfold::trees {

HWY_EXPORT(find_odds);
HWY_EXPORT(compare_top);

void find_odds(ranked_query& query) { HWY_DYNAMIC_DISPATCH(find_odds)(query); }

void compare_top(ranked_query& query, std::size_t count) {
  HWY_DYNAMIC_DISPATCH(compare_top)(query, count);
}

}  // namespace twinfold::trees
#endif
