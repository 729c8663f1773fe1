#pragma once
#include <optional>
#include <span>
#include <string_view>

#include "schedule/pipeline.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

struct named_schedule {
  std::string_view name;
  stage_layout layout;
  rank_orders (*orders)(const pipeline&);
  /// It holds no more than this, for so many ranks and microbatches.
  int (*most_activations)(int ranks, int microbatches);

  /// Why it does not exist at this size, if it does not.
  std::optional<usage_error> objection(int ranks, int microbatches) const;
};

std::span<const named_schedule> all_named_schedules();

/// Null where there is none.
const named_schedule* find_named_schedule(std::string_view name);

}  // namespace twinfold::detail
