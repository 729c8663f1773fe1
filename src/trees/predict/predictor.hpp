// One kind of prediction from some rounds of a model, made ready once for any number of rows.
#pragma once
#include <optional>
#include <vector>

#include "trees/model/model_body.hpp"
#include "trees/predict/shap.hpp"
#include "twinfold/trees/predict.hpp"

namespace twinfold::trees {

/// Throws usage_error for rounds that the model lacks.
std::span<const tree> trees_in(const model::body& trained, round_range rounds);

/// For one row, from so many of the model's trees.
inline std::size_t count_results(const model::body& trained, prediction kind, std::size_t trees) {
  if (kind == prediction::leaves) return trees;
  return trained.outputs() * (kind == prediction::contributions ? trained.features.size() + 1 : 1);
}

struct predicted_rows {
  /// Of all the model's features, or for a predictor of sparse rows of those that it uses.
  matrix_view<const float> features;
  const float* base_margins;  ///< Null unless the predictor was told of them.
  float* results;
};

class predictor {
 public:
  /// `trained` must outlive it.
  predictor(const model::body& trained, prediction kind, round_range rounds, bool has_base_margins,
            bool is_sparse = false);
  predictor(const predictor&) = delete;

  std::size_t results_per_row() const {
    return count_results(trained_, kind_, flat_->trees.size());
  }
  std::uint32_t outputs() const { return trained_.outputs(); }
  /// For sparse rows, and for contributions.
  const std::vector<std::uint32_t>& used_features() const { return used_; }

  void on_this_thread(const predicted_rows& rows) const;
  /// For arrays on the GPU.
  void on_gpu(const predicted_rows& rows, CUstream_st* stream) const;
  /// For arrays on the host. It is done when it returns.
  void through_gpu(const predicted_rows& rows) const;

 private:
  /// Whose link is applied; `squared` leaves margins.
  objective link() const {
    const bool has_link = trained_.goal != objective::quantile || trained_.sorts_quantiles;
    return kind_ == prediction::value && has_link ? trained_.goal : objective::squared;
  }
  shap_call explanation_of(const predicted_rows& rows) const {
    return {shap_, *flat_, used_, rows.features, trained_.features.size(), rows.results};
  }

  const model::body& trained_;
  prediction kind_;
  forest own_;  // Where the model's will not do.
  const forest* flat_;
  std::vector<std::uint32_t> used_;
  shap_plan shap_;
  /// By output: what a margin or a bias starts from, beside any base margin.
  std::vector<float> starts_;
};

}  // namespace twinfold::trees
