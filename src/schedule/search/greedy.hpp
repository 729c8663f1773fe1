#pragma once
#include "schedule/model/lanes.hpp"

namespace twinfold::detail {

/// The choices of list scheduling. No one setting is best for all costs and limits.
struct greedy_rule {
  /// An op is due at its time on an empty pipeline, plus this many periods for each microbatch
  /// before it, where a period is the busiest rank's work on one. Low values favour forwards.
  double spacing = 1;
  /// A rank waits up to this part of an op's cost for another that is due sooner.
  double patience = 0;
  /// A rank waits rather than start a W, where the gap is under this part of the W's cost.
  double least_gap = 1;
  /// Ranks stop waiting once it would make the plan this many periods longer than the bound.
  double allowance = 0;
  /// Ranks always wait for the first microbatch, which the whole pipeline is waiting for.
  bool hurries_first = true;
  /// The forwards that each of a rank's stages but its last may hold beyond its share of the
  /// memory.
  double head_start = 0;
};

/// Builds a plan in the order of time. It keeps within the memory, and never deadlocks.
draft greedy_plan(const search_space& space, const greedy_rule& rule);

}  // namespace twinfold::detail
