#include "trees/loss_parameters.hpp"

#include <fmt/core.h>

#include <charconv>

#include "trees/model/model_body.hpp"

namespace twinfold::trees {
namespace {

const model::body* initial_with(objective goal, const train_options& options) {
  const std::optional<model>& initial = options.initial_model;
  return initial && initial->objective() == goal ? &body_of(*initial) : nullptr;
}

/// A model holds 1.1 as a float, which is not the double that was given.
double as_it_was_given(float stored) {
  const std::string digits = fmt::format("{}", stored);
  double given = stored;
  std::from_chars(digits.data(), digits.data() + digits.size(), given);
  return given;
}

}  // namespace

std::vector<double> quantiles_of(const train_options& options) {
  if (!options.quantile_alpha.empty()) return options.quantile_alpha;
  const model::body* initial = initial_with(objective::quantile, options);
  if (initial == nullptr) return {0.5};
  std::vector<double> quantiles(initial->quantiles.size());
  std::ranges::transform(initial->quantiles, quantiles.begin(), as_it_was_given);
  return quantiles;
}

double huber_slope_of(const train_options& options) {
  const model::body* initial = initial_with(objective::huber, options);
  return options.huber_slope.value_or(initial != nullptr ? as_it_was_given(initial->loss_parameter)
                                                         : 1);
}

double tweedie_power_of(const train_options& options) {
  const model::body* initial = initial_with(objective::tweedie, options);
  return options.tweedie_variance_power.value_or(
      initial != nullptr ? as_it_was_given(initial->loss_parameter) : 1.5);
}

}  // namespace twinfold::trees
