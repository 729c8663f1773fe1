// All of these throw usage_error.
#pragma once
#include <cstdint>
#include <string_view>

#include "schedule/model/pipeline.hpp"

namespace twinfold::detail {

inline constexpr int most_ranks = 1024;
/// Stages times microbatches. A V has two stages a rank.
inline constexpr std::int64_t most_activations_in_all = std::int64_t{1} << 23;

/// Checks the options that mean the same at any size, and those only if they are set.
void check_values(const plan_options& options);

/// `options` checked, with costs, `comm`, `kept_for_weight` and `minimize` filled in.
plan_options settled(plan_options options, int stages_of_rank = 2);

/// Those that `placement` and the length of the cost lists leave.
std::vector<stage_layout> layouts_to_search(const plan_options& options);

/// `holder` names what has that many stages.
void require_stage_count(const plan_options& options, int stages, std::string_view holder);

/// `peak` is what the plan that `holder` names needs.
void require_memory(const plan_options& options, double peak, std::string_view holder);

std::string_view name_of(plan_objective objective);
std::string_view name_of(stage_layout layout);

/// Whether `--placement` allows the layout.
bool allows(placement asked, stage_layout layout);

}  // namespace twinfold::detail
