// Training. The model is the same bytes for any device, number of threads or ranks, and order of
// the rows.
#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "twinfold/cluster/communicator.hpp"
#include "twinfold/core/context.hpp"
#include "twinfold/core/executor.hpp"
#include "twinfold/core/statistics.hpp"
#include "twinfold/core/view.hpp"
#include "twinfold/io/input.hpp"
#include "twinfold/trees/model.hpp"

namespace twinfold::trees {

/// Losses are weighted means: the root of the squared error, the log loss, or Poisson's deviance.
struct round_report {
  trees::objective objective;
  unsigned round;  ///< From 1.
  double training_loss;
  std::optional<double> validation_loss;
};

struct train_options {
  /// Where it is not given: logistic for two classes, softmax for more, and otherwise squared.
  std::optional<trees::objective> objective = {};
  unsigned rounds = 100;
  unsigned max_depth = 6;
  double learning_rate = 0.1;
  /// For each feature, up to 256. Of 256, missing values take one where there are any.
  unsigned bins = 256;
  double l2 = 1;
  /// The least sum of hessians in a leaf.
  double min_child_weight = 1;
  double min_gain = 0;
  /// The parts of the rows for each round, and of the features for each tree.
  double subsample = 1;
  double column_sample = 1;
  std::uint64_t seed = 0;
  /// Stops after this many rounds with no better validation loss, and keeps the trees up to the
  /// best. 0 never stops.
  unsigned early_stopping = 0;

  /// The bytes for histograms, of 4 KiB for each feature; two are kept in any case.
  std::size_t histogram_memory = std::size_t{512} << 20;
  /// All ranks then call `train` with the same options, and all get the model. Faults in the
  /// options or the data are thrown on all; after any other, the caller must end the rest.
  communicator* ranks = nullptr;
  /// Called after the first round, the last, and every `report_every`.
  std::function<void(const round_report&)> on_round = {};
  unsigned report_every = 10;
};

/// Examples in arrays. With ranks, these are one rank's, and there may be none.
struct examples {
  matrix_view<const float> features;  ///< Finite, or NaN for a missing value.
  std::span<const float> targets;
  std::span<const float> weights = {};  ///< None counts every row once.
};

struct training_arrays {
  examples training;
  std::optional<examples> validation = {};
  /// One for each column, or none where all are numbers without names.
  std::vector<feature> features = {};
  /// The labels of the targets 0, 1 and so on. Without them, a classifier has those numbers.
  std::vector<std::string> classes = {};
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
};

struct train_result {
  trees::model model;
  twinfold::device device;  ///< This rank's: `cpu` or `gpu`.
  std::uint64_t rows;       ///< Of all ranks.
  unsigned rounds;          ///< Those in the model, which early stopping may have cut.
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
