// What each objective means for one row, on either device.
#pragma once
#include <cstddef>
#include <cstdint>

#include "trees/model/objectives.hpp"
#include "trees/train/sums.hpp"

namespace twinfold::trees {

/// Training rows with their predictions so far.
struct scored_rows {
  objective goal = objective::squared;
  std::uint32_t outputs = 1;
  std::size_t count = 0;
  const float* targets = nullptr;
  const float* weights = nullptr;
  float* margins = nullptr;  ///< All rows' of one output, then of the next.
  /// For softmax, the log of each row's sum of exps as the round began. With it, one class's
  /// gradients can be found at a time, though the classes before it have got their trees.
  double* log_totals = nullptr;

  TWINFOLD_HOST_DEVICE double weight(std::size_t row) const {
    return weights == nullptr ? 1.0F : weights[row];
  }
  TWINFOLD_HOST_DEVICE float& margin(std::size_t row, std::uint32_t output) const {
    return margins[output * count + row];
  }
  /// What the prediction for `output` would best be.
  TWINFOLD_HOST_DEVICE double wanted(std::size_t row, std::uint32_t output) const {
    if (goal != objective::softmax) return targets[row];
    return targets[row] == static_cast<float>(output) ? 1 : 0;
  }
};

/// Something whose mean over the rows is wanted: an output's target, or else the gradients'
/// variance for each unit of hessian.
struct quantity {
  std::uint32_t output = 0;
  bool is_variance = false;

  /// The row's part of the mean's numerator, and of its denominator.
  TWINFOLD_HOST_DEVICE real_pair term(const scored_rows& rows, const gradient* gradients,
                                      std::size_t row) const {
    const double weight = rows.weight(row);
    if (!is_variance) return {weight * rows.wanted(row, output), weight};
    const double g = gradients[row].g;
    return {weight == 0 ? 0 : g * g / weight, gradients[row].h};
  }
};

/// The loss of one output.
struct output_loss {
  std::uint32_t output = 0;
  /// Logistic's weight for the positive class, Poisson's largest step, the quantile, Huber's slope
  /// or Tweedie's power.
  double parameter = 1;
};

/// Sets `log_totals` for the rows from `first`, of which the compiler can take several at once.
template <std::size_t Rows>
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE void find_log_totals(const scored_rows& rows,
                                                                 std::size_t first) {
  float top[Rows];
  double total[Rows] = {};
  for (std::size_t i = 0; i < Rows; ++i) top[i] = rows.margin(first + i, 0);
  for (std::uint32_t output = 1; output < rows.outputs; ++output)
    for (std::size_t i = 0; i < Rows; ++i) top[i] = larger(top[i], rows.margin(first + i, output));
  for (std::uint32_t output = 0; output < rows.outputs; ++output)
    for (std::size_t i = 0; i < Rows; ++i)
      total[i] += portable_exp(double{rows.margin(first + i, output)} - top[i]);
  for (std::size_t i = 0; i < Rows; ++i)
    rows.log_totals[first + i] = top[i] + portable_log(total[i]);
}

/// Keeps 20 bits. A whole weight up to 16 then gives exactly the sum of as many copies of the row.
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE double with_spare_bits(double value) {
  return same_bits<double>(same_bits<std::uint64_t>(value) & ~std::uint64_t{0} << 33);
}

/// Ranking's are not a row's own, and come from `lambda_gradients`.
TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE gradient gradient_of(const scored_rows& rows,
                                                                 std::size_t row,
                                                                 output_loss loss) {
  constexpr double least_hessian = 1e-16;
  const double margin = rows.margin(row, loss.output);
  const double target = rows.wanted(row, loss.output);
  const double parameter = loss.parameter;
  double weight = rows.weight(row);
  const auto weighted = [&](double g, double h) {
    return gradient{static_cast<float>(g * weight), static_cast<float>(h * weight)};
  };
  // A probability can spare those bits, where a number to be predicted exactly cannot.
  const auto of_class = [&](double p, double hessian) {
    return weighted(with_spare_bits(p - target), with_spare_bits(larger(hessian, least_hessian)));
  };
  switch (rows.goal) {
    case objective::logistic: {
      const double p = 1 / (1 + portable_exp(-margin));
      weight *= target == 1 ? parameter : 1;
      return of_class(p, p * (1 - p));
    }
    case objective::softmax: {
      const double p = portable_exp(margin - rows.log_totals[row]);
      return of_class(p, 2 * p * (1 - p));
    }
    case objective::poisson: {
      // The larger hessian damps steps that would overshoot.
      const double mean = portable_exp(margin);
      return weighted(mean - target, mean * portable_exp(parameter));
    }
    case objective::absolute: return weighted(margin > target ? 1 : margin < target ? -1 : 0, 1);
    case objective::quantile:
      return weighted(with_spare_bits(margin >= target ? 1 - parameter : -parameter), 1);
    case objective::huber: {
      const double stretch = 1 + (margin - target) * (margin - target) / (parameter * parameter);
      const double damping = 1 / __builtin_sqrt(stretch);
      return weighted((margin - target) * damping, damping * damping * damping);
    }
    case objective::gamma: {
      const double ratio = target * portable_exp(-margin);
      return weighted(1 - ratio, ratio);
    }
    case objective::tweedie: {
      const double seen = target * portable_exp((1 - parameter) * margin);
      const double expected = portable_exp((2 - parameter) * margin);
      return weighted(expected - seen, (parameter - 1) * seen + (2 - parameter) * expected);
    }
    default: return weighted(margin - target, 1);
  }
}

}  // namespace twinfold::trees
