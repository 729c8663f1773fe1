#include "schedule/model/pipeline.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

/// Ranks that are not neighbours, and have no link of their own, get the slowest between them.
double delay_between(const plan_options& options, int one, int other) {
  if (one == other) return 0;
  const std::span<const double> links = options.link_comm;
  if (links.empty()) return options.comm.value_or(0);
  const int distance = std::abs(one - other);
  if (distance == options.ranks - 1 && std::ssize(links) == options.ranks) return links.back();
  return std::ranges::max(links.subspan(std::min(one, other), distance));
}

/// What the mean rank spends on one microbatch, without recomputation.
double mean_work(const plan_options& options, const pipeline& model) {
  double total = 0;
  for (int rank = 0; rank < model.ranks(); ++rank) total += model.work(rank);
  for (const layer_kind& kind : options.layers)
    total += kind.count * (kind.forward + kind.backward_input + kind.backward_weight);
  return total / model.ranks();
}

}  // namespace

std::vector<int> stage_ranks(stage_layout layout, int ranks) {
  std::vector<int> rank_of_stage(layout.stages_per_rank * ranks);
  for (int s = 0; s < std::ssize(rank_of_stage); ++s)
    rank_of_stage[s] = layout.zigzags && s / ranks % 2 == 1 ? ranks - 1 - s % ranks : s % ranks;
  return rank_of_stage;
}

pipeline::pipeline(const plan_options& options, const std::vector<int>& holders)
    : microbatches(options.microbatches),
      counts_bytes(!options.layers.empty()),
      fuses(fuses_backwards(options)),
      stages(holders.size()),
      stages_of_rank(options.ranks),
      fixed_memory(options.ranks) {
  for (int s = 0; s < stage_count(); ++s) stages_of_rank[holders[s]].push_back(s);
  for (int s = 0; s < stage_count(); ++s) {
    const int rank = holders[s];
    const auto own = [&](const std::vector<double>& costs) {
      if (costs.empty()) return 0.0;
      return costs.size() > 1 ? costs[s]
                              : costs[0] / static_cast<double>(stages_of_rank[rank].size());
    };
    stages[s] = {
        .rank = rank,
        .forward = own(options.forward),
        .backward_input = own(options.backward_input),
        .backward_weight = own(options.backward_weight),
        .delay_after = s + 1 < stage_count() ? delay_between(options, rank, holders[s + 1]) : 0,
        .kept = options.kept_for_weight.value_or(1)};
  }
  if (options.overlapped) {
    const double in_turn = mean_work(options, *this);
    if (is_below(*options.overlapped, in_turn / 2))
      throw usage_error(fmt::format("--overlapped cannot be {}: overlapping at best halves the "
                                    "{:.8g} of a forward and a backward",
                                    *options.overlapped, in_turn),
                        "Give the time for all of a rank's stages, as for the costs.");
    overlap_ratio = *options.overlapped < in_turn ? *options.overlapped / in_turn : 1;
  }
}

std::vector<int> pipeline::rank_of_stage() const {
  std::vector<int> holders(stages.size());
  std::ranges::transform(stages, holders.begin(), &stage::rank);
  return holders;
}

std::optional<stage_layout> pipeline::layout() const {
  const int each = stage_count() / ranks();
  for (const stage_layout known : {stage_layout{each, each > 1}, stage_layout{each, false}})
    if (has_layout(known)) return known;
  return {};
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

double pipeline::held_by_microbatch(int rank) const {
  double total = 0;
  for (const int s : stages_of_rank[rank]) total += stages[s].held;
  return total;
}

double pipeline::least_capacity(int rank) const {
  double held = 0;
  double peak = 0;
  for (const int s : stages_of_rank[rank]) {
    held += stages[s].held;
    peak = std::max(peak, held + stages[s].memory_needed(backward_kind()));
  }
  return peak;
}

double pipeline::capacity(int rank, double limit) const {
  if (!counts_bytes)
    return std::min<double>(limit, microbatches) * held_by_microbatch(rank) * (1 + rounding_margin);
  double most = 0;
  for (const int s : stages_of_rank[rank])
    most += microbatches * std::max(stages[s].held, stages[s].kept) + stages[s].split_surge;
  return std::min(limit - fixed_memory[rank], most);
}

bool pipeline::splits_freely() const {
  return std::ranges::all_of(
      stages, [](const stage& each) { return each.split_surge <= each.fused_surge; });
}

}  // namespace twinfold::detail
