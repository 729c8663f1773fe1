#include <algorithm>
#include <cmath>

#include "trees/loss_parameters.hpp"
#include "trees/metrics/measures.hpp"
#include "trees/model/objectives.hpp"
#include "trees/portable_math.hpp"
#include "trees/train/means.hpp"

namespace twinfold::trees {
namespace {

double log_or_nan(double x) { return x > 0 && std::isfinite(x) ? portable_log(x) : NAN; }

/// One row's loss for one output.
class row_loss {
 public:
  row_loss(const metric& wanted, const judged_rows& judged)
      : kind_(wanted.kind),
        parameter_(wanted.parameter),
        goal_(judged.goal),
        quantiles_(quantiles_of(judged.options)) {}

  double of_classes(std::span<const float> margins, float target) const {
    const auto top = std::ranges::max_element(margins);
    const auto own = static_cast<std::size_t>(target);
    if (kind_ == metric_kind::error) return std::cmp_equal(top - margins.begin(), own) ? 0 : 1;
    double total = 0;
    for (const double margin : margins) total += portable_exp(margin - *top);
    return portable_log(total) + *top - margins[own];
  }

  double of_number(double margin, double target, std::size_t output) const {
    if (kind_ == metric_kind::log_loss && goal_ == objective::logistic) {
      const double against = target == 0 ? margin : -margin;
      return std::max(against, 0.0) + portable_log(1 + portable_exp(-std::abs(against)));
    }
    const double predicted = goal_ == objective::logistic ? 1 / (1 + portable_exp(-margin))
                             : has_log_link(goal_)        ? portable_exp(margin)
                                                          : margin;
    const double error = predicted - target;
    switch (kind_) {
      case metric_kind::rmse: return error * error;
      case metric_kind::rmsle: return squared(log_or_nan(1 + predicted) - log_or_nan(1 + target));
      case metric_kind::mae: return std::abs(error);
      case metric_kind::mape: return std::abs(error / target);
      case metric_kind::pseudo_huber:
        return error * error / (std::sqrt(1 + squared(error / parameter_)) + 1);
      case metric_kind::pinball: return error * ((error > 0 ? 1 : 0) - quantiles_[output]);
      case metric_kind::error: return predicted > parameter_ ? 1 - target : target;
      default: return negative_log_likelihood(predicted, target);
    }
  }

 private:
  static double squared(double x) { return x * x; }

  /// Or twice its excess over that of a perfect prediction, for a deviance.
  double negative_log_likelihood(double predicted, double target) const {
    constexpr double least = 1e-16;
    const double mean = std::max(predicted, least);
    const double log_mean = log_or_nan(mean);
    int sign = 0;
    switch (kind_) {
      case metric_kind::log_loss:
        return -target * log_mean - (1 - target) * log_or_nan(std::max(1 - predicted, least));
      case metric_kind::poisson_deviance:
        return 2 * (mean - target + (target == 0 ? 0 : target * (log_or_nan(target) - log_mean)));
      case metric_kind::poisson_likelihood:
        return lgamma_r(target + 1, &sign) + mean - target * log_mean;
      case metric_kind::gamma_deviance:
        return 2 * (log_mean - log_or_nan(target) + target / mean - 1);
      case metric_kind::gamma_likelihood: return target / mean + log_mean;
      default: break;
    }
    const double power = parameter_;
    if (power == 1) return mean - target * log_mean;
    return portable_exp((2 - power) * log_mean) / (2 - power) -
           target * portable_exp((1 - power) * log_mean) / (1 - power);
  }

  metric_kind kind_;
  double parameter_;
  objective goal_;
  std::vector<double> quantiles_;
};

}  // namespace

double mean_row_loss(const metric& wanted, const judged_rows& judged) {
  const row_loss loss(wanted, judged);
  const std::size_t outputs = judged.margins.width;
  const large_array<real_pair> terms(judged.margins.rows);
  judged.threads.for_ranges(judged.margins.rows, [&](std::size_t row, std::size_t end) {
    for (; row < end; ++row) {
      const std::span margins(judged.margins.data + row * outputs, outputs);
      const float target = judged.rows.targets[row];
      double value = 0;
      if (judged.goal == objective::softmax)
        value = loss.of_classes(margins, target);
      else
        for (std::size_t output = 0; output < outputs; ++output)
          value += loss.of_number(margins[output], target, output) / static_cast<double>(outputs);
      if (const double weight = judged.weight(row); weight != 0)
        terms.data()[row] = {value * weight, weight};
    }
  });
  const double mean =
      mean_of({terms.data(), terms.size()}, judged.threads, judged.role, judged.ranks);
  return wanted.kind == metric_kind::rmse || wanted.kind == metric_kind::rmsle ? std::sqrt(mean)
                                                                               : mean;
}

}  // namespace twinfold::trees
