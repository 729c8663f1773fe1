#pragma once
#include <span>

#include "schedule/model/pipeline.hpp"
#include "schedule/model/simulator.hpp"
#include "twinfold/core/context.hpp"

namespace twinfold::detail {

struct search_result {
  pipeline model;
  timed_orders timed;
  double lower_bound;  ///< Over all the layouts searched.
};

/// The best plan found in any of `layouts`, of which at least one is straight or a V. The looped
/// one brings only its named schedule. `options` are settled, and have a limit of at least 1.
search_result search(const plan_options& options, std::span<const stage_layout> layouts,
                     const context& ctx);

}  // namespace twinfold::detail
