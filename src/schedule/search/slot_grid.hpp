// Schedules that repeat one microbatch's pattern on a grid of unit slots, and then close the gaps.
#pragma once
#include <optional>
#include <vector>

#include "schedule/model/pipeline.hpp"

namespace twinfold::detail {

/// No two ops of a rank may ever meet in a slot, and a period must leave room for their Ws.
struct slot_pattern {
  struct stage_slots {
    int forward;
    int backward;
  };

  std::vector<stage_slots> stages;  ///< For microbatch 0.
  /// How far the others lie from it: these offsets, and then the same again every `period`.
  std::vector<int> offsets = {0};
  int period = 6;
  /// Lets the last backwards, which other ranks wait for, close up ahead of the weight gradients.
  bool lifts_last_weights = true;
  /// The forwards that a rank may have in flight. Unset is the most that the pattern has anywhere.
  std::optional<int> cap = {};
};

/// `model` is straight or a V.
rank_orders repeat_pattern(const pipeline& model, const slot_pattern& pattern);

}  // namespace twinfold::detail
