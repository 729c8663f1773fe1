// The areas under the ROC and the precision-recall curve. Rows of one score make one straight step,
// and their weights are summed as integers. All steps go to the first rank, which walks them.
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <cmath>

#include "cluster/collectives.hpp"
#include "trees/data/sorted_column.hpp"
#include "trees/metrics/measures.hpp"
#include "trees/predict/link.hpp"
#include "trees/train/means.hpp"

namespace twinfold::trees {
namespace {

struct curve_step {
  std::uint64_t key;  ///< The least is the highest score.
  std::int64_t positive;
  std::int64_t negative;
};

/// In order, with one for each key.
std::vector<curve_step> merged(const std::vector<curve_step>& steps) {
  std::vector<std::uint64_t> order(steps.size());
  for (std::size_t i = 0; i < steps.size(); ++i) order[i] = steps[i].key << 32 | i;
  hwy::Sorter()(order.data(), order.size(), hwy::SortAscending());
  std::vector<curve_step> kept;
  kept.reserve(steps.size());
  for (const std::uint64_t place : order) {
    const curve_step& step = steps[place & UINT32_MAX];
    if (kept.empty() || kept.back().key != step.key) kept.push_back({step.key, 0, 0});
    kept.back().positive += step.positive;
    kept.back().negative += step.negative;
  }
  return kept;
}

/// The integral of the precision over the weight of positives that a step adds.
double precision_along(double positives, double negatives, double more_positives,
                       double more_negatives) {
  const double seen = positives + negatives;
  const double more = more_positives + more_negatives;
  const double last_precision = more_positives / more;
  if (seen == 0) return more_positives * last_precision;
  return last_precision * (more_positives + (positives - last_precision * seen) *
                                                portable_log((seen + more) / seen));
}

/// The area times the weight of the positives, and that weight; or zeros where a side has no row.
real_pair weighted_area(std::span<const curve_step> steps, metric_kind kind) {
  double area = 0;
  double positives = 0;
  double negatives = 0;
  for (const curve_step& step : steps) {
    const auto more_positives = static_cast<double>(step.positive);
    const auto more_negatives = static_cast<double>(step.negative);
    if (kind == metric_kind::auc)
      area += more_negatives * (positives + more_positives / 2);
    else if (step.positive != 0)
      area += precision_along(positives, negatives, more_positives, more_negatives);
    positives += more_positives;
    negatives += more_negatives;
  }
  if (negatives == 0) return {};
  return {kind == metric_kind::auc ? area / negatives : area, positives};
}

}  // namespace

double area_under_curve(const metric& wanted, const judged_rows& judged) {
  const auto [margins, rows, outputs] = judged.margins;
  communicator& ranks = judged.ranks;
  const bool has_classes = judged.goal == objective::softmax;
  std::vector<float> scores(margins, margins + rows * outputs);
  largest_terms largest;
  for (std::size_t row = 0; row < rows; ++row) {
    if (has_classes)
      apply_link(judged.goal, &scores[row * outputs], static_cast<std::uint32_t>(outputs));
    largest.include(real_pair{0, judged.weight(row)});
  }
  const fixed_scale scale =
      agree_on_scale(largest, static_cast<std::int64_t>(detail::total_of(ranks, rows)), ranks);

  real_pair total;
  for (std::size_t output = 0; output < outputs; ++output) {
    std::vector<curve_step> steps(rows);
    const auto positive = static_cast<float>(has_classes ? output : 1);
    for (std::size_t row = 0; row < rows; ++row) {
      const std::int64_t weight = scale.fix({0, judged.weight(row)}).h;
      const std::int64_t own = judged.rows.targets[row] == positive ? weight : 0;
      steps[row] = {~key_of(scores[row * outputs + output]), own, weight - own};
    }
    steps = merged(steps);
    if (ranks.size() > 1) {
      std::vector<std::string_view> to(ranks.size());
      to[0] = {reinterpret_cast<const char*>(steps.data()), steps.size() * sizeof(curve_step)};
      std::string all;
      for (const std::string& part : detail::exchange_texts(ranks, to)) all += part;
      steps.resize(all.size() / sizeof(curve_step));
      std::ranges::copy(all, reinterpret_cast<char*>(steps.data()));
      steps = merged(steps);
    }
    const real_pair area = weighted_area(steps, wanted.kind);
    total = {total.g + area.g, total.h + area.h};
  }
  return detail::gather_values(ranks, total.h == 0 ? NAN : total.g / total.h)[0];
}

}  // namespace twinfold::trees
