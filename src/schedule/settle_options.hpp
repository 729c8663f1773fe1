// All of these throw usage_error.
#pragma once
#include <cstdint>
#include <string_view>

#include "schedule/model/pipeline.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

inline constexpr int most_ranks = 1024;
inline constexpr int most_stages = 2 * most_ranks;
inline constexpr int most_stages_per_rank = 32;
/// Stages times microbatches. A V has two stages a rank.
inline constexpr std::int64_t most_activations_in_all = std::int64_t{1} << 23;
inline constexpr double highest_cost = 1e18;  ///< Far below where a sum of costs could overflow.
inline constexpr std::uint64_t largest_size = std::uint64_t{1} << 40;  ///< So that sums stay exact.

/// Says what is wrong with a kind of layer, if anything.
std::optional<usage_error> fault_in(const layer_kind& kind);

/// Checks the options that mean the same at any size, and those only if they are set.
void check_values(const plan_options& options);

/// `options` checked, with `comm`, `kept_for_weight` and `minimize` filled in, and without layers
/// the costs too.
plan_options settled(plan_options options, int stages_of_rank = 2);

/// The length of the cost lists, or 0 where each cost is a single value.
int listed_stages(const plan_options& options);

/// Checks the options that have a value for each stage. `holder` names what has that many.
void require_stage_count(const plan_options& options, int stages, std::string_view holder);

/// In the unit of the options' model: bytes or microbatches.
double memory_limit(const plan_options& options);

/// `peak` is what the plan that `holder` names needs.
void require_memory(const plan_options& options, double peak, std::string_view holder);

std::string_view name_of(plan_objective objective);
std::string_view name_of(stage_layout layout);
std::string_view name_of(plan_trainer trainer);

/// Whether `--placement` allows the layout.
bool allows(placement asked, stage_layout layout);

}  // namespace twinfold::detail
