#pragma once
#include "trees/train/backend.hpp"
#include "trees/train/cpu/workers.hpp"

namespace twinfold::trees {

/// Its margins start at zero.
class cpu_scores final : public scores {
 public:
  cpu_scores(const workers& threads, const examples& rows, objective goal, std::uint32_t outputs);

  const scored_rows& rows() const { return rows_; }

  largest_terms largest(quantity of) override;
  sums sum(quantity of, fixed_scale scale) override;
  largest_terms write_gradients(const row_sample& sample, gradient* gradients) const;

 private:
  workers threads_;
  large_array<float> margins_;
  scored_rows rows_;
};

}  // namespace twinfold::trees
