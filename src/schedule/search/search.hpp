#pragma once
#include "schedule/model/plan_body.hpp"
#include "schedule/search/tournament.hpp"
#include "schedule/search_range.hpp"
#include "twinfold/core/context.hpp"

namespace twinfold::detail {

/// The best plan found in `range`. `options` are settled, have no layers, and have a limit of at
/// least 1.
search_result search(const plan_options& options, const search_range& range, const context& ctx);

/// Enters the named schedules that fit `space`, and plans that are as quick to make.
void enter_first_plans(const search_space& space, const plan_options& options,
                       tournament_host& host);

}  // namespace twinfold::detail
