// A model as layers, and the pipelines that cuts make of it.
#pragma once
#include <span>
#include <vector>

#include "schedule/model/pipeline.hpp"

namespace twinfold::detail {

inline constexpr int most_layers = 1024;

/// All that is settled before the order of the ops.
struct partition {
  stage_layout layout = {};
  std::vector<int> cut = {};         ///< The number of layers in each stage.
  std::vector<bool> recompute = {};  ///< By stage.
  bool fuses = false;

  friend bool operator==(const partition&, const partition&) = default;
};

/// Whether it makes its own model of an embedding, blocks and a head, and recomputes every block or
/// none.
inline bool builds_model(plan_trainer trainer) {
  return trainer == plan_trainer::torchtitan || trainer == plan_trainer::megatron;
}

/// What a layer of a language model is, going by its name and place.
enum class layer_role { embedding, block, final_norm, head };

/// One of a `layer_kind`. Bytes are whole numbers, whose sums a double holds exactly.
struct layer {
  double forward;
  double backward_input;
  double backward_weight;
  double activation;
  double kept;
  double input;
  double weights;
  double workspace;
  layer_role role;
  /// False where the trainer leaves it out of a recomputed stage's recomputation.
  bool is_recomputable;

  double work() const { return forward + backward_input + backward_weight; }
};

/// Adds up a stage, a layer at a time.
///
/// A recomputed stage is checkpointed layer by layer, as trainers do it. Its backward rebuilds one
/// layer's activations at a time, from the last, beside the inputs of those before and what those
/// after keep for W.
class stage_sum {
 public:
  explicit stage_sum(bool recomputes) : recomputes_(recomputes) {}

  void add(const layer& next);
  /// Sets the costs and the memory of `into`.
  void store(stage& into) const;

  double weights() const { return weights_; }
  double workspace() const { return workspace_; }

 private:
  bool recomputes_;
  stage sum_ = {.held = 0, .kept = 0};
  double weights_ = 0;
  double workspace_ = 0;
  double split_peak_ = 0;
  double fused_peak_ = 0;
};

class layer_stack {
 public:
  /// `options` are settled, have layers, and outlive this.
  explicit layer_stack(const plan_options& options);

  const plan_options& options() const { return options_; }
  std::span<const layer> layers() const { return layers_; }
  int size() const { return static_cast<int>(layers_.size()); }

  pipeline model_of(const partition& chosen) const;
  /// The same without allocating, for a `model` that has the partition's placement.
  void fill(const partition& chosen, pipeline& model) const;

 private:
  const plan_options& options_;
  std::vector<layer> layers_;
};

}  // namespace twinfold::detail
