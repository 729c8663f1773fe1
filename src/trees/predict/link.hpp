#pragma once
#include <cstdint>

#include "trees/model/objectives.hpp"
#include "trees/portable_math.hpp"

namespace twinfold::trees {

TWINFOLD_HOST_DEVICE inline float largest_of(const float* values, std::uint32_t count) {
  float top = values[0];
  for (std::uint32_t i = 1; i < count; ++i) top = larger(top, values[i]);
  return top;
}

TWINFOLD_HOST_DEVICE inline float starting_margin(float start, const float* base_margins,
                                                  std::size_t at) {
  return base_margins == nullptr ? start : base_margins[at] + start;
}

/// Turns a row's margins into its predicted values, rounding where XGBoost does. Quantiles are
/// sorted.
TWINFOLD_HOST_DEVICE inline void apply_link(objective goal, float* margins, std::uint32_t outputs) {
  const auto exp = [](float x) { return static_cast<float>(portable_exp(smaller(x, 88.7F))); };
  if (goal == objective::logistic) margins[0] = 1 / (exp(-margins[0]) + 1);
  if (has_log_link(goal)) margins[0] = exp(margins[0]);
  for (std::uint32_t i = 1; i < outputs && goal == objective::quantile; ++i) {
    const float next = margins[i];
    std::uint32_t place = i;
    for (; place != 0 && margins[place - 1] > next; --place) margins[place] = margins[place - 1];
    margins[place] = next;
  }
  if (goal != objective::softmax) return;
  const float top = largest_of(margins, outputs);
  double total = 0;
  for (std::uint32_t i = 0; i < outputs; ++i) total += margins[i] = exp(margins[i] - top);
  for (std::uint32_t i = 0; i < outputs; ++i) margins[i] /= static_cast<float>(total);
}

}  // namespace twinfold::trees
