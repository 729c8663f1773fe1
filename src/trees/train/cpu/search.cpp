#include "trees/train/cpu/search.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <span>

namespace twinfold::trees {
namespace {

/// Covers the rounding in which `is_below` differs from the score.
constexpr double leeway = 1 - 1e-14;
constexpr unsigned run_bins = 16;

/// Whether a cut surely scores less than `bar`. It needs no division.
bool is_below(double bar, sums low, sums total, double l2) {
  const auto low_g = static_cast<double>(low.g);
  const auto high_g = static_cast<double>(total.g - low.g);
  const double low_h = static_cast<double>(low.h) + l2;
  const double high_h = static_cast<double>(total.h - low.h) + l2;
  return low_g * low_g * high_h + high_g * high_g * low_h < bar * leeway * (low_h * high_h);
}

/// Tries each position among `count` cells, with `low` already on the low side. The score is convex
/// in the low side's sums, so a run of cuts is passed over where the corners of their box fall
/// short.
void scan(const sums* cells, unsigned count, sums low, cut tried, const split_rules rules,
          split& found) {
  const sums total = found.total;
  double bar = found.best.score;
  for (unsigned position = 0; position < count;) {
    const unsigned end = std::min(count, position + run_bins);
    if (end == position + run_bins) {
      sums after = low;
      std::int64_t least = low.g;
      std::int64_t most = low.g;
#pragma GCC unroll 16
      for (const sums cell : std::span<const sums, run_bins>(cells + position, run_bins)) {
        after = after + cell;
        least = std::min(least, after.g);
        most = std::max(most, after.g);
      }
      const auto corner = [&](std::int64_t g, std::int64_t h) {
        return static_cast<int>(is_below(bar, {g, h}, total, rules.l2));
      };
      if ((corner(least, low.h) & corner(most, low.h) & corner(least, after.h) &
           corner(most, after.h)) != 0) {
        low = after;
        position = end;
        continue;
      }
    }
    for (; position < end; low = low + cells[position++]) {
      if (!rules.allows(low, total - low) || is_below(bar, low, total, rules.l2)) continue;
      const cut here{rules.score(low, total - low), tried.feature, tried.place + 2 * position};
      if (!here.beats(found.best)) continue;
      found.best = here;
      found.low = low;
      bar = here.score;
    }
  }
}

/// Returns whether the feature now has the best cut.
bool scan_both_ways(const sums* cells, unsigned count, sums missing, std::uint32_t feature,
                    const split_rules& rules, split& found) {
  scan(cells, count, {}, {.feature = feature, .place = 0}, rules, found);
  if (!missing.is_zero())
    scan(cells, count, missing, {.feature = feature, .place = 1}, rules, found);
  if (found.best.feature != feature) return false;
  found.has_missing = !missing.is_zero();
  return true;
}

void search_categories(const sums* cells, unsigned count, sums missing, std::uint32_t feature,
                       const split_rules& rules, split& found) {
  std::array<std::pair<double, unsigned>, most_bins> order;
  unsigned present = 0;
  for (unsigned bin = 0; bin < count; ++bin)
    if (!cells[bin].is_zero()) order[present++] = {rules.step(cells[bin]), bin};
  std::sort(order.begin(), order.begin() + present);
  std::array<sums, most_bins> ordered;
  for (unsigned i = 0; i < present; ++i) ordered[i] = cells[order[i].second];
  if (!scan_both_ways(ordered.data(), present, missing, feature, rules, found)) return;
  found.low_bins = found.high_bins = {};
  for (unsigned i = 0; i < present; ++i)
    (i < found.best.position() ? found.low_bins : found.high_bins).add(order[i].second);
}

}  // namespace

void search_feature(const sums* cells, std::uint32_t feature, const feature_bins& bins,
                    const split_rules& rules, split& found) {
  if (found.best.feature == cut::none) {
    found.total = std::accumulate(cells, cells + most_bins, sums{});
    found.best = cut::of_whole_node(rules, found.total);
  }
  if (found.total.h / 2 < rules.least_hessian) return;
  const sums missing = bins.count < most_bins ? cells[missing_bin] : sums{};
  if (bins.is_categorical)
    search_categories(cells, bins.count, missing, feature, rules, found);
  else
    scan_both_ways(cells, bins.count, missing, feature, rules, found);
}

}  // namespace twinfold::trees
