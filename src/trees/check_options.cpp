#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "cluster/collectives.hpp"
#include "trees/checks.hpp"
#include "trees/loss_parameters.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

void check_flag(const char* flag, double value, bool holds, const char* wanted) {
  if (!holds)
    throw usage_error(fmt::format("{} cannot be {}", flag, value),
                      fmt::format("Give it {}.", wanted));
}

void check_part(const char* flag, double value) {
  check_flag(flag, value, value > 0 && value <= 1, "a number above 0, up to 1");
}

void check_size(const char* flag, double value) {
  check_flag(flag, value, value >= 0 && value <= 1e30, "a number from 0 to 1e30");
}

void check_count(const char* flag, unsigned value) {
  check_flag(flag, value, value >= 1, "a number from 1");
}

void check_agreement(const train_options& o) {
  communicator& ranks = detail::or_alone(o.ranks);
  if (ranks.size() == 1) return;
  const std::string all = detail::packed(
      o.objective, o.rounds, o.max_depth, o.learning_rate, o.bins, o.l2, o.min_child_weight,
      o.min_gain, o.subsample, o.column_sample, o.seed, o.early_stopping, o.histogram_memory,
      o.report_every, o.l1, o.max_delta_step, o.colsample_bylevel, o.colsample_bynode, o.max_leaves,
      o.grow_policy, o.monotone_constraints, o.scale_pos_weight, o.base_score, o.max_cat_threshold,
      o.max_cat_to_onehot, o.quantile_alpha, o.huber_slope, o.tweedie_variance_power,
      o.lambdarank_pair_method, o.lambdarank_num_pair_per_sample, o.lambdarank_normalization,
      o.lambdarank_score_normalization, o.ndcg_exp_gain, o.eval_metrics,
      o.custom_gradients != nullptr, o.initial_model ? o.initial_model->to_json() : "");
  detail::check_ranks_agree(ranks, std::to_string(std::hash<std::string>()(all)), "options");
}

void check_objective_parameters(const train_options& o) {
  check_flag("--scale-pos-weight", o.scale_pos_weight,
             o.scale_pos_weight > 0 && o.scale_pos_weight <= 1e30, "a number above 0");
  const double slope = huber_slope_of(o);
  check_flag("--huber-slope", slope, slope >= 1e-30 && slope <= 1e30, "a number above 0");
  const double power = tweedie_power_of(o);
  check_flag("--tweedie-variance-power", power, power >= 1 && power < 2,
             "a number from 1, and below 2");
  if (o.quantile_alpha.size() > most_classes)
    throw usage_error(fmt::format("--quantile-alpha lists {} quantiles", o.quantile_alpha.size()),
                      fmt::format("List from 1 to {}.", most_classes));
  for (const double alpha : quantiles_of(o))
    check_flag("--quantile-alpha", alpha, alpha >= 0 && alpha <= 1, "numbers from 0 to 1");
  for (const std::string& name : o.eval_metrics) parse_metric(name, o);
}

}  // namespace

void check_options(const train_options& options, bool has_validation) {
  const train_options& o = options;
  check_agreement(o);
  check_count("--rounds", o.rounds);
  const bool may_be_endless = o.max_leaves != 0 || o.grow_policy == grow_policy::lossguide;
  check_flag("--max-depth", o.max_depth, (o.max_depth >= 1 || may_be_endless) && o.max_depth <= 30,
             "a number from 1 to 30, or 0 beside --max-leaves");
  check_flag("--bins", o.bins, o.bins >= 2 && o.bins <= most_bins, "a number from 2 to 65535");
  check_count("--report-every", o.report_every);
  check_count("--max-cat-threshold", o.max_cat_threshold);
  check_part("--learning-rate", o.learning_rate);
  check_part("--subsample", o.subsample);
  check_part("--column-sample", o.column_sample);
  check_part("--colsample-bylevel", o.colsample_bylevel);
  check_part("--colsample-bynode", o.colsample_bynode);
  check_size("--l1", o.l1);
  check_size("--l2", o.l2);
  check_size("--min-child-weight", o.min_child_weight);
  check_size("--min-gain", o.min_gain);
  check_size("--max-delta-step", o.max_delta_step.value_or(0));
  for (const int direction : o.monotone_constraints)
    check_flag("--monotone-constraints", direction, std::abs(direction) <= 1,
               "1, -1 or 0 for each feature");
  check_objective_parameters(o);
  if (o.early_stopping != 0 && !has_validation)
    throw usage_error("--early-stopping has no rows to judge by", "Give --validation too.");
}

std::vector<std::string> remark_on_idle_options(objective goal, const train_options& options) {
  std::vector<std::string> remarks;
  const auto remark = [&](bool is_given, const char* what, objective user,
                          std::string_view metric) {
    const auto uses_it = [&](const std::string& name) { return name == metric; };
    if (is_given && goal != user && std::ranges::none_of(options.eval_metrics, uses_it))
      remarks.push_back(fmt::format("{} is for the objective {}, and changes nothing in {}", what,
                                    name_of(user), name_of(goal)));
  };
  remark(!options.quantile_alpha.empty(), "a quantile", objective::quantile, "quantile");
  remark(options.huber_slope.has_value(), "a slope", objective::huber, "mphe");
  remark(options.tweedie_variance_power.has_value(), "a variance power", objective::tweedie,
         "tweedie-nloglik");
  return remarks;
}

void check_options_suit(const model::body& model, const train_options& options) {
  const objective goal = model.goal;
  if (const auto score = options.base_score) {
    const bool is_probability = goal == objective::logistic;
    check_flag("--base-score", *score,
               is_probability ? *score > 0 && *score < 1
                              : std::abs(*score) <= 1e30 && (*score > 0 || !has_log_link(goal)),
               is_probability       ? "a probability between 0 and 1"
               : has_log_link(goal) ? "a number above 0"
                                    : "a finite number");
  }
  if (options.scale_pos_weight != 1 && goal != objective::logistic)
    throw usage_error(fmt::format("--scale-pos-weight is for two classes, and the objective is {}",
                                  name_of(goal)),
                      "Weigh the rows with --sample-weight instead.");
  const std::vector<int>& directions = options.monotone_constraints;
  if (directions.size() > model.features.size())
    throw usage_error(fmt::format("--monotone-constraints lists {} features, and there are {}",
                                  directions.size(), model.features.size()),
                      "Give 1, -1 or 0 for each feature.");
  for (std::size_t i = 0; i < directions.size(); ++i)
    if (directions[i] != 0 && model.features[i].is_categorical)
      throw usage_error(
          fmt::format(
              "--monotone-constraints has the feature at index {}, whose categories have no order",
              i),
          "Constrain only features of numbers.");
  asked_metrics(goal, options);
}

}  // namespace twinfold::trees
