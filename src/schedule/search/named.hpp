#pragma once
#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "schedule/model/plan_body.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

struct named_schedule {
  std::string_view name;
  stage_layout layout;  ///< Its usual one. The looped schedules take more stages too.
  backward_mode backward;
  op_orders (*orders)(const pipeline&);
  /// The microbatches that it holds on equal stages, given enough to fill it.
  int (*full_memory)(int ranks, int microbatches, int stages_per_rank);
  double most_below_full = 2;

  bool runs_on(stage_layout given) const;
  /// For settled options without layers.
  timed_plan timed_on(const plan_options& options, stage_layout given) const;

  /// The range that its peak lies in on equal stages, whatever a B frees. It spares building a
  /// hopeless schedule.
  double most_activations(int ranks, int microbatches, int stages_per_rank) const {
    return std::min(full_memory(ranks, microbatches, stages_per_rank), microbatches);
  }
  double least_activations(int ranks, int microbatches, int stages_per_rank) const {
    return most_activations(ranks, microbatches, stages_per_rank) - most_below_full;
  }

  /// Why it does not exist at this size, if it does not.
  std::optional<usage_error> objection(int ranks, int microbatches) const;
};

/// The microbatches that the interleaved schedules take through a stage at a time.
int interleaved_round(int ranks, int microbatches);

std::span<const named_schedule> all_named_schedules();

/// Null where there is none.
const named_schedule* find_named_schedule(std::string_view name);

}  // namespace twinfold::detail
