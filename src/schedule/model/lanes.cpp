#include "schedule/model/lanes.hpp"

#include <algorithm>
#include <utility>

#include "schedule/search/lower_bound.hpp"

namespace twinfold::detail {

search_space::search_space(pipeline given, double limit, plan_objective objective)
    : model(std::move(given)),
      path_length(2 * model.stage_count()),
      lanes(model.op_count() / model.microbatches),
      time_origins(objective == plan_objective::span ? model.first_starts()
                                                     : std::vector<double>(model.ranks())),
      bound(lower_bound(model, limit, objective)),
      idle_budgets(closing_gaps(model, limit)) {
  for (int rank = 0; rank < model.ranks(); ++rank) {
    period = std::max(period, model.work(rank));
    capacities.push_back(model.capacity(rank, limit));
    idle_budgets[rank] = bound - model.work(rank) * model.microbatches -
                         std::max(idle_budgets[rank], -time_origins[rank]);
  }
  for (int s = 0; s < model.stage_count(); ++s)
    for (const op_kind kind : {op_kind::forward, model.backward_kind(), op_kind::backward_weight}) {
      if (model.fuses && kind == op_kind::backward_weight) continue;
      const int rank = model.stages[s].rank;
      lanes[lane_of(kind, s)] = {.kind = kind,
                                 .stage = s,
                                 .rank = rank,
                                 .cost = model.stages[s].cost(kind),
                                 .memory_needed = model.stages[s].memory_needed(kind),
                                 .memory_change = model.stages[s].memory_change(kind),
                                 .rank_before = rank,
                                 .rank_after = rank};
    }
  for (int i = 1; i < path_length; ++i) {
    lane& before = lanes[i - 1];
    lane& after = lanes[i];
    before.delay_after = after.delay_before =
        before.rank == after.rank ? 0 : model.comm_after(std::min(before.stage, after.stage));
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
      if (op.kind == op_kind::backward && !model.fuses)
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

bool search_space::fits(const lane_orders& orders) const {
  for (std::size_t rank = 0; rank < orders.size(); ++rank) {
    double memory = 0;
    for (const lane_id id : orders[rank]) {
      if (memory + lanes[id].memory_needed > capacities[rank]) return false;
      memory += lanes[id].memory_change;
    }
  }
  return true;
}

}  // namespace twinfold::detail
