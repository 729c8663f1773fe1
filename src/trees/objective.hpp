// What each objective means for one row, on either device.
#pragma once
#include <cstddef>
#include <cstdint>

#include "trees/train/sums.hpp"
#include "twinfold/trees/model.hpp"

namespace twinfold::trees {

/// Poisson's steps are damped and capped by this, as XGBoost's are, or they would overshoot.
inline constexpr double largest_poisson_step = 0.7;

/// Rows with their predictions so far.
struct scored_rows {
  objective goal = objective::squared;
  std::uint32_t outputs = 1;
  std::size_t count = 0;
  const float* targets = nullptr;
  const float* weights = nullptr;
  float* margins = nullptr;  ///< `outputs` for each row.

  TWINFOLD_HOST_DEVICE double weight(std::size_t row) const {
    return weights == nullptr ? 1.0F : weights[row];
  }
  /// What the prediction for `output` would best be.
  TWINFOLD_HOST_DEVICE double wanted(std::size_t row, std::uint32_t output) const {
    if (goal != objective::softmax) return targets[row];
    return targets[row] == static_cast<float>(output) ? 1 : 0;
  }
};

TWINFOLD_HOST_DEVICE inline float largest_of(const float* values, std::uint32_t count) {
  float top = values[0];
  for (std::uint32_t i = 1; i < count; ++i) top = larger(top, values[i]);
  return top;
}

TWINFOLD_HOST_DEVICE inline double sum_of_exps(const float* margins, std::uint32_t count,
                                               double less) {
  double total = 0;
  for (std::uint32_t i = 0; i < count; ++i) total += portable_exp(margins[i] - less);
  return total;
}

/// Keeps 20 bits. A whole weight up to 16 then gives exactly the sum of as many copies of the row.
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE double with_spare_bits(double value) {
  return same_bits<double>(same_bits<std::uint64_t>(value) & ~std::uint64_t{0} << 33);
}

/// Writes a row's gradient for output k to `gradients[k * rows.count + row]`.
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void write_gradients(const scored_rows& rows,
                                                                 std::size_t row,
                                                                 gradient* gradients) {
  constexpr double least_hessian = 1e-16;
  const double weight = rows.weight(row);
  // A probability can spare those bits, where a number to be predicted exactly cannot.
  const bool is_class = rows.goal == objective::logistic || rows.goal == objective::softmax;
  const auto weighted = [&](double term) {
    return static_cast<float>((is_class ? with_spare_bits(term) : term) * weight);
  };
  const auto write = [&](std::uint32_t output, double predicted, double hessian) {
    gradient& made = gradients[output * rows.count + row];
    made.g = weighted(predicted - rows.wanted(row, output));
    made.h = weighted(hessian);
  };
  const float* margins = rows.margins + row * rows.outputs;
  if (rows.goal == objective::squared) {
    write(0, margins[0], 1);
  } else if (rows.goal == objective::logistic) {
    const double p = 1 / (1 + portable_exp(-margins[0]));
    write(0, p, larger(p * (1 - p), least_hessian));
  } else if (rows.goal == objective::poisson) {
    const double mean = portable_exp(margins[0]);
    write(0, mean, mean * portable_exp(largest_poisson_step));
  } else {
    const double top = largest_of(margins, rows.outputs);
    const double total = sum_of_exps(margins, rows.outputs, top);
    for (std::uint32_t output = 0; output < rows.outputs; ++output) {
      const double p = portable_exp(margins[output] - top) / total;
      write(output, p, larger(2 * p * (1 - p), least_hessian));
    }
  }
}

TWINFOLD_HOST_DEVICE inline double loss_of(const scored_rows& rows, std::size_t row) {
  const float* margins = rows.margins + row * rows.outputs;
  const double margin = margins[0];
  const double target = rows.targets[row];
  if (rows.goal == objective::squared) return (margin - target) * (margin - target);
  if (rows.goal == objective::logistic) {
    const double against = target == 0 ? margin : -margin;
    return larger(against, 0.0) + portable_log(1 + portable_exp(smaller(against, -against)));
  }
  if (rows.goal == objective::poisson)
    return 2 * (portable_exp(margin) - target +
                (target == 0 ? 0 : target * (portable_log(target) - margin)));
  const double top = largest_of(margins, rows.outputs);
  return portable_log(sum_of_exps(margins, rows.outputs, top)) + top -
         margins[static_cast<std::uint32_t>(target)];
}

/// Something whose weighted mean over the rows is wanted: the loss, or else an output's target.
struct quantity {
  bool is_loss = false;
  std::uint32_t output = 0;

  /// The row's weighted value, and its weight.
  TWINFOLD_HOST_DEVICE real_pair term(const scored_rows& rows, std::size_t row) const {
    const double weight = rows.weight(row);
    return {weight * (is_loss ? loss_of(rows, row) : rows.wanted(row, output)), weight};
  }
};

/// Turns a row's margins into its predicted values, rounding where XGBoost does.
TWINFOLD_HOST_DEVICE inline void apply_link(objective goal, float* margins, std::uint32_t outputs) {
  const auto exp = [](float x) { return static_cast<float>(portable_exp(smaller(x, 88.7F))); };
  if (goal == objective::logistic) margins[0] = 1 / (exp(-margins[0]) + 1);
  if (goal == objective::poisson) margins[0] = exp(margins[0]);
  if (goal != objective::softmax) return;
  const float top = largest_of(margins, outputs);
  double total = 0;
  for (std::uint32_t i = 0; i < outputs; ++i) total += margins[i] = exp(margins[i] - top);
  for (std::uint32_t i = 0; i < outputs; ++i) margins[i] /= static_cast<float>(total);
}

}  // namespace twinfold::trees
