#pragma once
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "twinfold/io/output.hpp"
#include "twinfold/io/source.hpp"

namespace twinfold::trees {

enum class objective {
  squared,   ///< Any number.
  logistic,  ///< One of two classes, 0 and 1.
  softmax,   ///< One of several classes, from 0.
  poisson,   ///< A count, or any number from 0.
  absolute,  ///< The median of any number.
  quantile,  ///< One or several quantiles of any number.
  huber,     ///< Any number, by the pseudo-Huber loss.
  gamma,     ///< A number above 0.
  tweedie,   ///< A number from 0 that is often exactly 0.
  /// LambdaMART, which orders the rows of each query by their relevance, a number from 0.
  rank_ndcg,
  rank_map,
  rank_pairwise,
};

/// As the command spells it.
std::string_view name_of(objective goal);

/// What is added up over a feature's splits, or averaged. Cover is a node's sum of hessians.
enum class importance_type { total_gain, gain, total_cover, cover, weight };

struct feature {
  /// Either all of a model's features have a name, or none has.
  std::string name = {};
  /// In an array, the feature's values are then positions in `categories`.
  bool is_categorical = false;
  /// Empty only in a model from an XGBoost that did not store them.
  std::vector<std::string> categories = {};

  bool operator==(const feature&) const = default;
};

/// A trained ensemble. It never changes, so copies share it and any thread may use it.
class model {
 public:
  struct body;
  explicit model(std::shared_ptr<const body> contents) : body_(std::move(contents)) {}

  /// Reads XGBoost's JSON or UBJSON, ours or its own. Throws input_error for a model that is
  /// damaged, or of a kind or an objective that is not supported.
  static model load(const source& origin);

  /// Writes XGBoost's JSON, or UBJSON to a name that ends in .ubj, and commits it. Throws
  /// output_error.
  void save(output destination) const;
  std::string to_json() const;

  trees::objective objective() const;
  const std::vector<feature>& features() const;
  /// The labels of a classifier, by number; otherwise none.
  const std::vector<std::string>& classes() const;
  /// The values that are predicted for a row: one for each class with softmax, or for each
  /// quantile, and otherwise one.
  std::size_t outputs() const;
  /// Those that the objective `quantile` predicts; otherwise none.
  const std::vector<float>& quantiles() const;
  std::size_t tree_count() const;
  std::size_t rounds() const;

  /// Each feature's part of the gain of all splits. All are 0 where no tree has a split.
  std::vector<double> importance() const;
  std::vector<double> importance(importance_type measure) const;

  friend const body& body_of(const model& trained) { return *trained.body_; }

 private:
  std::shared_ptr<const body> body_;
};

}  // namespace twinfold::trees
