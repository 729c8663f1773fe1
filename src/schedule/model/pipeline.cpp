#include "schedule/model/pipeline.hpp"

#include <algorithm>

namespace twinfold::detail {

std::vector<int> stage_ranks(stage_layout layout, int ranks) {
  std::vector<int> rank_of_stage(layout == stage_layout::straight ? ranks : 2 * ranks);
  for (int s = 0; s < std::ssize(rank_of_stage); ++s)
    rank_of_stage[s] = layout == stage_layout::v && s >= ranks ? 2 * ranks - 1 - s : s % ranks;
  return rank_of_stage;
}

pipeline::pipeline(const plan_options& options, const std::vector<int>& holders)
    : microbatches(options.microbatches),
      comm(options.comm.value_or(0)),
      kept_for_weight(options.kept_for_weight.value_or(1)),
      stages(holders.size()),
      stages_of_rank(options.ranks) {
  for (int s = 0; s < stage_count(); ++s) stages_of_rank[holders[s]].push_back(s);
  for (int s = 0; s < stage_count(); ++s) {
    const int rank = holders[s];
    const auto own = [&](const std::vector<double>& costs) {
      return costs.size() > 1 ? costs[s]
                              : costs[0] / static_cast<double>(stages_of_rank[rank].size());
    };
    stages[s] = {rank, own(options.forward), own(options.backward_input),
                 own(options.backward_weight)};
  }
}

std::vector<int> pipeline::rank_of_stage() const {
  std::vector<int> holders(stages.size());
  std::ranges::transform(stages, holders.begin(), &stage::rank);
  return holders;
}

double pipeline::work(int rank) const {
  double total = 0;
  for (const int s : stages_of_rank[rank])
    total += stages[s].forward + stages[s].cost(op_kind::backward);
  return total;
}

std::vector<double> pipeline::first_starts() const {
  std::vector<double> starts(ranks(), never);
  double time = 0;
  for (int s = 0; s < stage_count(); ++s) {
    starts[stages[s].rank] = std::min(starts[stages[s].rank], time);
    time = time + stages[s].forward + comm_after(s);
  }
  return starts;
}

double pipeline::capacity(int rank, double max_activations) const {
  return std::min<double>(max_activations, microbatches) *
         static_cast<double>(stages_of_rank[rank].size()) * (1 + rounding_margin);
}

double pipeline::memory_change(op_kind kind) const {
  switch (kind) {
    case op_kind::forward: return 1;
    case op_kind::backward_input: return kept_for_weight - 1;
    case op_kind::backward_weight: return -kept_for_weight;
    case op_kind::backward: break;
  }
  return -1;
}

}  // namespace twinfold::detail
