// Measures the model after each round, tells the caller, and decides when to stop.
#pragma once
#include <deque>
#include <vector>

#include "trees/train/scored_set.hpp"

namespace twinfold::trees {

class training_progress {
 public:
  /// The model has its intercepts. `training` gives those rows with their present margins.
  training_progress(const training_run& run, array_reader& reader, const training_arrays& data,
                    std::function<scored_set&()> training);

  /// Once the model has this round's trees. Returns whether to go on.
  bool finish_round(unsigned round);
  unsigned rounds_to_keep() const { return best_round_; }

 private:
  void report(unsigned round, std::span<const validation_scores> scores);

  const training_run& run_;
  std::function<scored_set&()> training_;
  metric own_;
  std::vector<metric> asked_;
  std::deque<scored_set> validation_;
  bool is_reported_;
  bool is_followed_;
  unsigned best_round_ = 0;
  double best_loss_ = 0;
};

}  // namespace twinfold::trees
