// The objectives' names and kinds.
#pragma once
#include <array>
#include <cstddef>
#include <optional>
#include <string_view>

#include "twinfold/core/host_device.hpp"
#include "twinfold/trees/model.hpp"

namespace twinfold::trees {

struct objective_names {
  objective goal;
  std::string_view ours;
  std::string_view in_xgboost;
  std::string_view own_metric;
};

/// In the order of the enumeration.
inline constexpr std::array<objective_names, 12> all_objectives = {{
    {objective::squared, "squared", "reg:squarederror", "rmse"},
    {objective::logistic, "logistic", "binary:logistic", "logloss"},
    {objective::softmax, "softmax", "multi:softprob", "mlogloss"},
    {objective::poisson, "poisson", "count:poisson", "poisson-deviance"},
    {objective::absolute, "absolute", "reg:absoluteerror", "mae"},
    {objective::quantile, "quantile", "reg:quantileerror", "quantile"},
    {objective::huber, "huber", "reg:pseudohubererror", "mphe"},
    {objective::gamma, "gamma", "reg:gamma", "gamma-deviance"},
    {objective::tweedie, "tweedie", "reg:tweedie", "tweedie-nloglik"},
    {objective::rank_ndcg, "rank-ndcg", "rank:ndcg", "ndcg"},
    {objective::rank_map, "rank-map", "rank:map", "map"},
    {objective::rank_pairwise, "rank-pairwise", "rank:pairwise", "ndcg"},
}};

inline const objective_names& names_of(objective goal) {
  return all_objectives.at(static_cast<std::size_t>(goal));
}

/// By our name or XGBoost's.
inline std::optional<objective> find_objective(std::string_view name) {
  if (name == "multi:softmax") return objective::softmax;
  for (const objective_names& each : all_objectives)
    if (name == each.ours || name == each.in_xgboost) return each.goal;
  return std::nullopt;
}

TWINFOLD_HOST_DEVICE inline bool is_classifier(objective goal) {
  return goal == objective::logistic || goal == objective::softmax;
}

/// Whether it predicts the exp of the margin.
TWINFOLD_HOST_DEVICE inline bool has_log_link(objective goal) {
  return goal == objective::poisson || goal == objective::gamma || goal == objective::tweedie;
}

/// Where NDCG's gain is 2 to the power of the relevance, less 1.
inline constexpr float most_exp_gain_relevance = 31;

inline bool is_ranking(objective goal) { return goal >= objective::rank_ndcg; }

/// These have no useful hessian, so a leaf is a quantile of its rows' residuals.
inline bool has_quantile_leaves(objective goal) {
  return goal == objective::absolute || goal == objective::quantile;
}

}  // namespace twinfold::trees
