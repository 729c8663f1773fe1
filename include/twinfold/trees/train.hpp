// Training. The model is the same bytes for any device, number of threads or ranks, and order of
// the rows.
#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "twinfold/cluster/communicator.hpp"
#include "twinfold/core/context.hpp"
#include "twinfold/core/executor.hpp"
#include "twinfold/core/statistics.hpp"
#include "twinfold/core/view.hpp"
#include "twinfold/io/input.hpp"
#include "twinfold/trees/model.hpp"
#include "twinfold/trees/sparse.hpp"

namespace twinfold::trees {

/// One of `train_options::eval_metrics` on one set of rows.
struct metric_value {
  std::string name;
  double value;
  bool is_maximised;
};

/// Losses are the objective's own metric, such as the root of the mean squared error.
struct round_report {
  trees::objective objective;
  unsigned round;  ///< From 1.
  double training_loss;
  std::optional<double> validation_loss;
  /// The metrics that were asked for, on the validation rows, or else on the training rows.
  std::vector<metric_value> metrics = {};
};

/// How the model does on one validation set after a round.
struct validation_scores {
  /// Those that were asked for, or else the objective's own.
  std::vector<metric_value> metrics;
  /// Of this rank's rows, on the host: each row's outputs side by side.
  std::span<const float> margins;
};

enum class grow_policy {
  depthwise,  ///< Splits the nodes level by level.
  lossguide,  ///< Splits the leaf that gains most.
};

/// Which pairs of a query's rows are compared in ranking.
enum class pair_method {
  topk,  ///< Each of the first N rows with all after it.
  mean,  ///< Each row with N that are drawn from those of another relevance.
};

/// From the margins of a rank's rows, writes the loss's first and second derivatives. All three are
/// on the host, with each row's outputs side by side. The rows' weights are not applied, and a
/// negative hessian counts as 0.
using gradient_function = std::function<void(
    std::span<const float> margins, std::span<float> gradients, std::span<float> hessians)>;

struct train_options {
  /// Where it is not given: logistic for two classes, softmax for more, and otherwise squared.
  std::optional<trees::objective> objective = {};
  unsigned rounds = 100;
  /// 0 is no limit, where `max_leaves` sets one.
  unsigned max_depth = 6;
  double learning_rate = 0.1;
  /// For each feature of numbers, up to 65,535. Of 256, missing values take one where there are
  /// any.
  unsigned bins = 256;
  double l2 = 1;
  /// The least sum of hessians in a leaf.
  double min_child_weight = 1;
  double min_gain = 0;
  /// The parts of the rows for each round, and of the features for each tree.
  double subsample = 1;
  double column_sample = 1;
  std::uint64_t seed = 0;
  /// Stops after this many rounds with no better value of the last metric on `validation`, and
  /// keeps the trees up to the best. 0 never stops.
  unsigned early_stopping = 0;

  /// The bytes for histograms, of 16 for each bin; two are kept in any case.
  std::size_t histogram_memory = std::size_t{512} << 20;
  /// All ranks then call `train` with the same options, and all get the model. Faults in the
  /// options or the data are thrown on all; after any other, the caller must end the rest.
  communicator* ranks = nullptr;
  /// Called after the first round, the last, and every `report_every`.
  std::function<void(const round_report&)> on_round = {};
  unsigned report_every = 10;

  // docs/trees.md describes the rest, which have XGBoost's names and meanings.
  double l1 = 0;
  /// The largest leaf, before the learning rate; 0 is no limit. Poisson's is 0.7 unless given.
  std::optional<double> max_delta_step = {};
  double colsample_bylevel = 1;
  double colsample_bynode = 1;
  unsigned max_leaves = 0;  ///< 0 is no limit.
  trees::grow_policy grow_policy = grow_policy::depthwise;
  /// For the first features: 1 if predictions may only rise with it, -1 if only fall, or else 0.
  std::vector<int> monotone_constraints = {};
  double scale_pos_weight = 1;
  /// The prediction before the first tree. Where it is not given, the best constant.
  std::optional<double> base_score = {};
  unsigned max_cat_threshold = 64;
  unsigned max_cat_to_onehot = 4;

  /// Where these three are not given, they are the initial model's, or else 0.5, 1 and 1.5.
  std::vector<double> quantile_alpha = {};
  std::optional<double> huber_slope = {};
  std::optional<double> tweedie_variance_power = {};
  pair_method lambdarank_pair_method = pair_method::topk;
  /// 0 is 32 for `topk`, and 1 for `mean`.
  unsigned lambdarank_num_pair_per_sample = 0;
  bool lambdarank_normalization = true;
  bool lambdarank_score_normalization = true;
  bool ndcg_exp_gain = true;

  /// Like "auc" or "ndcg@10".
  std::vector<std::string> eval_metrics = {};
  /// Adds `rounds` to its trees. The objective, classes and features must be its own, but that a
  /// feature may list further categories after the model's.
  std::optional<model> initial_model = {};
  /// Replaces the objective's derivatives. The objective still gives the link. As in XGBoost,
  /// `base_score` is then 0.5 unless it is given.
  gradient_function custom_gradients = {};
  /// Called after every round, from 1, with `other_validation` and then `validation`. Training
  /// stops once it returns false on any rank.
  std::function<bool(unsigned round, std::span<const validation_scores>)> after_round = {};
};

/// Examples in arrays. With ranks, these are one rank's, and there may be none.
struct examples {
  matrix_view<const float> features;  ///< Finite, or NaN for a missing value.
  std::span<const float> targets;
  std::span<const float> weights = {};  ///< None counts every row once.

  // These are always on the host.
  /// Takes the place of `features`.
  std::optional<sparse_matrix_view> sparse_features = {};
  /// The margins that the trees add to, in place of a base score: each row's outputs side by side.
  std::span<const float> base_margins = {};
  /// For ranking, each row's query. A query's rows may lie anywhere, and all have one weight.
  std::span<const std::int64_t> queries = {};
};

struct training_arrays {
  examples training;
  std::optional<examples> validation = {};
  /// One for each column, or none where all are numbers without names.
  std::vector<feature> features = {};
  /// The labels of the targets 0, 1 and so on. Without them, a classifier has those numbers.
  std::vector<std::string> classes = {};
  /// Sets that `after_round` is told of too.
  std::vector<examples> other_validation = {};
};

/// Columns are given as `table_input::find_columns` takes them.
struct training_tables {
  std::vector<source> training;
  std::string target;
  std::vector<source> validation = {};
  std::string sample_weight = {};
  std::vector<std::string> ignore = {};
  /// Read as categories, whatever they hold.
  std::vector<std::string> categorical = {};
  table_options table = {};
  /// The column that names each row's query, for ranking.
  std::string qid = {};
  /// The columns of the margins to start from, one for each output.
  std::string base_margin = {};
  /// Like `train_options::monotone_constraints`, but by the features' columns.
  std::vector<std::pair<std::string, int>> monotone_constraints = {};
  /// Texts like NA that are categories, though the reader takes them for missing values.
  std::vector<std::string> as_category = {};
};

struct train_result {
  trees::model model;
  twinfold::device device;  ///< This rank's: `cpu` or `gpu`.
  std::uint64_t rows;       ///< Of all ranks.
  unsigned rounds;          ///< Those added, which early stopping may have cut.
  statistics stats = {};    ///< What reading the tables has found.
};

// All three throw usage_error for a wrong option, input_error for wrong data, and device_error.

/// The arrays are in the memory of `on`, which does the work. It is done when this returns.
train_result train(const executor& on, const training_arrays& data,
                   const train_options& options = {});

/// The arrays are on the host, and are copied to the GPU where `ctx` chooses that. There, training
/// keeps within a `gpu_memory` that was given, and may otherwise take all that is free.
train_result train(const training_arrays& data, const train_options& options = {},
                   const context& ctx = context());

/// With ranks, all are given the same files, and each keeps its share of the rows.
train_result train(const training_tables& data, const train_options& options = {},
                   const context& ctx = context());

}  // namespace twinfold::trees
