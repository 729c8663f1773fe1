// Every fold and aggregate that there is.
#pragma once
#include <variant>

#include "query/aggregates/count.hpp"
#include "query/aggregates/count_distinct.hpp"
#include "query/aggregates/extreme.hpp"
#include "query/aggregates/extremes.hpp"
#include "query/aggregates/listed_cells.hpp"
#include "query/aggregates/pick.hpp"
#include "query/aggregates/quantile.hpp"
#include "query/aggregates/sum.hpp"
#include "query/aggregates/variance.hpp"

namespace twinfold::detail {

using any_fold = std::variant<fold_place<sum_fold>, fold_place<min_fold>, fold_place<max_fold>,
                              fold_place<squares_fold>>;

using any_aggregate = std::variant<count_aggregate, sum_aggregate, number_count_aggregate,
                                   mean_aggregate, min_aggregate, max_aggregate, variance_aggregate,
                                   pick_aggregate, quantile_aggregate, distinct_aggregate,
                                   extremes_aggregate, mode_aggregate, joined_aggregate>;

/// Those whose cell follows from the counts and folds of a state.
template <class Aggregate>
concept finishes_from_state = requires(const Aggregate aggregate, state_view state) {
  aggregate.finish(state, home_scale);
}
&&!std::is_same_v<Aggregate, pick_aggregate>;

}  // namespace twinfold::detail
