#include "schedule/model/lanes.hpp"

#include <algorithm>
#include <utility>

#include "schedule/search/lower_bound.hpp"

namespace twinfold::detail {

search_space::search_space(pipeline given, double max_activations, plan_objective objective)
    : model(std::move(given)),
      path_length(2 * model.stage_count()),
      lanes(3 * model.stages.size()),
      capacity(model.capacity(0, max_activations)),
      time_origins(objective == plan_objective::span ? model.first_starts()
                                                     : std::vector<double>(model.ranks())),
      bound(lower_bound(model, max_activations, objective)),
      idle_budgets(closing_gaps(model, max_activations)) {
  for (int rank = 0; rank < model.ranks(); ++rank) {
    period = std::max(period, model.work(rank));
    idle_budgets[rank] = bound - model.work(rank) * model.microbatches -
                         std::max(idle_budgets[rank], -time_origins[rank]);
  }
  for (int s = 0; s < model.stage_count(); ++s)
    for (const op_kind kind :
         {op_kind::forward, op_kind::backward_input, op_kind::backward_weight}) {
      const int rank = model.stages[s].rank;
      lanes[lane_of(kind, s)] = {.kind = kind,
                                 .stage = s,
                                 .rank = rank,
                                 .cost = model.stages[s].cost(kind),
                                 .memory_change = model.memory_change(kind),
                                 .rank_before = rank,
                                 .rank_after = rank};
    }
  for (int i = 1; i < path_length; ++i) {
    lane& before = lanes[i - 1];
    lane& after = lanes[i];
    before.delay_after = after.delay_before = before.rank == after.rank ? 0 : model.comm;
    before.rank_after = after.rank;
    after.rank_before = before.rank;
  }
}

lane_id search_space::lane_of(op_kind kind, int stage) const {
  return static_cast<lane_id>(kind == op_kind::forward           ? stage
                              : kind == op_kind::backward_weight ? path_length + stage
                                                                 : path_length - 1 - stage);
}

lane_orders search_space::to_lanes(const rank_orders& orders) const {
  lane_orders converted(orders.size());
  for (std::size_t rank = 0; rank < orders.size(); ++rank)
    for (const plan_op& op : orders[rank]) {
      converted[rank].push_back(lane_of(op.kind, op.stage));
      if (op.kind == op_kind::backward)
        converted[rank].push_back(lane_of(op_kind::backward_weight, op.stage));
    }
  return converted;
}

rank_orders search_space::to_ops(const lane_orders& orders) const {
  rank_orders converted(orders.size());
  std::vector<int> done(lanes.size());
  for (std::size_t rank = 0; rank < orders.size(); ++rank) {
    converted[rank].reserve(orders[rank].size());
    for (const lane_id id : orders[rank])
      converted[rank].push_back({lanes[id].kind, lanes[id].stage, done[id]++});
  }
  return converted;
}

}  // namespace twinfold::detail
