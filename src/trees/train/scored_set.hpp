// Rows on the host with their margins, for metrics. Validation rows need their own values, not
// bins, and cost little, so the host follows them for either device.
#pragma once
#include <optional>
#include <span>
#include <vector>

#include "trees/metrics/measures.hpp"
#include "trees/model/model_body.hpp"
#include "trees/train/backend.hpp"

namespace twinfold::trees {

/// What the parts of one training share.
struct training_run {
  executor host;
  const train_options& options;
  communicator& ranks;
  const trees::model::body& model;
};

class scored_set {
 public:
  /// `rows` are in the memory of `reader`. `role` is "training" or "validation".
  scored_set(const training_run& run, array_reader& reader, const examples& rows, const char* role);

  /// On the host, but for dense features until `follow_model` is called.
  const examples& rows() const { return rows_; }
  /// Each row's outputs side by side.
  std::span<const float> margins() const { return margins_; }

  /// Sets the margins to those of the model so far, after which `add` may be called.
  void follow_model(array_reader& reader);
  void add(std::span<const tree> trees);

  /// For the training rows, whose margins the device keeps.
  void read_margins(backend& device);
  void write_margins(backend& device) const;

  /// Throws input_error where the targets do not suit it, or it has no finite value.
  metric_value measure(const metric& wanted);

 private:
  void check_targets(const metric& wanted) const;

  const training_run& run_;
  const char* role_;
  std::vector<float> features_copy_;
  std::vector<float> targets_copy_;
  std::vector<float> weights_copy_;
  examples rows_;
  std::vector<float> margins_;
  std::optional<query_groups> queries_;
};

}  // namespace twinfold::trees
