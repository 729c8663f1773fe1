// Follows the loss on rows that training does not see. They need their own values, not bins, and
// cost little, so the host does this for either device.
#pragma once
#include <span>
#include <vector>

#include "trees/model/tree.hpp"
#include "trees/train/cpu/scores.hpp"

namespace twinfold::trees {

class validator {
 public:
  /// `rows` are in the memory of `reader`.
  validator(const executor& host, array_reader& reader, const examples& rows, objective goal,
            std::uint32_t outputs, communicator& ranks);

  /// Adds a round's trees, and returns the mean loss.
  double add(std::span<const tree> trees);

 private:
  executor host_;
  communicator& ranks_;
  std::vector<float> features_copy_;
  std::vector<float> targets_copy_;
  std::vector<float> weights_copy_;
  examples rows_;
  std::int64_t all_rows_;
  cpu_scores scores_;
};

}  // namespace twinfold::trees
