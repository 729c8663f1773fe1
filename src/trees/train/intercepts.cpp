#include "trees/train/intercepts.hpp"

#include <algorithm>

#include "core/text.hpp"
#include "trees/loss_parameters.hpp"
#include "trees/train/leaf_quantiles.hpp"
#include "trees/train/means.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

/// A class with no weight starts at this probability, and a count that is always 0 at this mean.
constexpr double least_prior = 1e-12;

double mean_target(const training_run& run, backend& rows, std::int64_t all_rows,
                   std::uint32_t output) {
  const fixed_scale scale = agree_on_scale(rows.largest({output}), all_rows, run.ranks);
  const double mean = mean_of(rows.sum({output}, scale), scale, all_rows, "training", run.ranks);
  const bool is_logistic = run.model.goal == objective::logistic;
  if (is_classifier(run.model.goal) && (mean == 1 || (is_logistic && mean == 0)))
    throw input_error(
        {},
        "every training row that counts is of the class " +
            detail::quote_for_message(run.model.classes[is_logistic && mean == 1 ? 1 : output]),
        "A classifier needs rows of at least two classes, with weights above 0.");
  return mean;
}

double quantile_of_targets(const training_run& run, backend& rows, std::int64_t all_rows,
                           double quantile) {
  // With so gentle a slope, Huber's hessians are the rows' weights too.
  constexpr output_loss weighs_rows{.parameter = 1e100};
  const output_loss loss = run.model.goal == objective::huber ? weighs_rows : output_loss{};
  rows.start_tree({.scale = agree_on_scale(rows.compute_gradients(loss, {}), all_rows, run.ranks)});
  return find_leaf_quantiles(rows, {{binned_node{}}}, quantile, run.ranks)[0];
}

}  // namespace

output_loss loss_of(const training_run& run, std::uint32_t output) {
  const train_options& options = run.options;
  switch (run.model.goal) {
    case objective::logistic: return {output, options.scale_pos_weight};
    case objective::poisson: return {output, options.max_delta_step.value_or(0)};
    case objective::absolute: return {output, 0.5};
    case objective::quantile: return {output, quantiles_of(options)[output]};
    case objective::huber: return {output, huber_slope_of(options)};
    case objective::tweedie: return {output, tweedie_power_of(options)};
    default: return {output};
  }
}

std::vector<float> find_intercepts(const training_run& run, backend& rows, std::int64_t all_rows) {
  const objective goal = run.model.goal;
  std::optional<double> given = run.options.base_score;
  // What is best for the objective may be far off for the loss that takes its place.
  if (!given && run.options.custom_gradients) given = 0.5;
  std::vector<float> intercepts;
  for (std::uint32_t output = 0; output < run.model.outputs(); ++output) {
    const double mean = mean_target(run, rows, all_rows, output);
    double margin = given.value_or(is_ranking(goal) ? 0 : mean);
    if (goal == objective::logistic)
      margin *= (given ? 1 : run.options.scale_pos_weight) / (1 - margin);
    if (goal == objective::logistic || has_log_link(goal) || (goal == objective::softmax && !given))
      margin = portable_log(std::max(margin, least_prior));
    else if (!given && (has_quantile_leaves(goal) || goal == objective::huber))
      margin = quantile_of_targets(run, rows, all_rows,
                                   goal == objective::huber ? 0.5 : loss_of(run, output).parameter);
    intercepts.push_back(static_cast<float>(margin));
  }
  return intercepts;
}

}  // namespace twinfold::trees
