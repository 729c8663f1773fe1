#pragma once
#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

#include "schedule/model/pipeline.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

struct named_schedule {
  std::string_view name;
  stage_layout layout;
  rank_orders (*orders)(const pipeline&);
  /// What it holds, given enough microbatches to fill it.
  int (*full_memory)(int ranks, int microbatches);

  /// The range that its peak lies in, whatever a B frees. It spares building a hopeless schedule.
  double most_activations(int ranks, int microbatches) const {
    return std::min(full_memory(ranks, microbatches), microbatches);
  }
  double least_activations(int ranks, int microbatches) const {
    return most_activations(ranks, microbatches) - 2;
  }

  /// Why it does not exist at this size, if it does not.
  std::optional<usage_error> objection(int ranks, int microbatches) const;
};

std::span<const named_schedule> all_named_schedules();

/// Null where there is none.
const named_schedule* find_named_schedule(std::string_view name);

}  // namespace twinfold::detail
