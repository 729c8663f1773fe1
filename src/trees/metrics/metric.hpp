// The metrics, by XGBoost's names. All are measured on the host, so the device does not matter.
#pragma once
#include <cstddef>
#include <string>
#include <vector>

#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

enum class metric_kind {
  rmse,
  rmsle,
  mae,
  mape,
  pseudo_huber,
  pinball,
  log_loss,
  error,
  poisson_deviance,
  poisson_likelihood,
  gamma_deviance,
  gamma_likelihood,
  tweedie_likelihood,
  auc,  // From here on, higher is better.
  pr_auc,
  ndcg,
  map,
};

struct metric {
  std::string name;
  metric_kind kind;
  /// What follows an @, or its default: a threshold, a power or a count of places. Or Huber's
  /// slope.
  double parameter = 0;
  /// A name that ends in - gives 0 and not 1 to a query with no relevant row.
  bool fails_empty_queries = false;

  bool is_maximised() const { return kind >= metric_kind::auc; }
  bool is_by_query() const { return kind >= metric_kind::ndcg; }
};

/// `lambdarank_num_pair_per_sample`, or its default.
inline unsigned pairs_per_sample(const train_options& options) {
  if (options.lambdarank_num_pair_per_sample != 0) return options.lambdarank_num_pair_per_sample;
  return options.lambdarank_pair_method == pair_method::topk ? 32 : 1;
}

/// Throws usage_error.
metric parse_metric(const std::string& name, const train_options& options);

/// The objective's own.
metric own_metric(objective goal, const train_options& options);

/// Those of `eval_metrics`. Throws usage_error for one that does not suit the objective.
std::vector<metric> asked_metrics(objective goal, const train_options& options);

}  // namespace twinfold::trees
