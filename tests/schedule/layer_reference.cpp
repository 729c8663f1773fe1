#include "schedule/layer_reference.hpp"

#include <algorithm>
#include <bit>
#include <ranges>
#include <span>

namespace test {
namespace {

using twinfold::layer_kind;
using twinfold::plan_options;

std::vector<layer_kind> each_layer(const plan_options& options) {
  std::vector<layer_kind> layers;
  for (const layer_kind& kind : options.layers) layers.insert(layers.end(), kind.count, kind);
  return layers;
}

double kept_of(const layer_kind& layer) {
  return static_cast<double>(layer.kept.value_or(layer.activation));
}

/// The most that a backward adds, as it rebuilds one layer after another from the last.
double rise_of_rebuilding(std::span<const layer_kind> layers, bool keeps_for_weights) {
  double level = 0;
  double highest = 0;
  for (const auto& layer : std::views::reverse(layers)) {
    level -= static_cast<double>(layer.input);
    highest = std::max(highest, level + static_cast<double>(layer.activation));
    if (keeps_for_weights) level += kept_of(layer);
  }
  return highest;
}

reference_stage stage_of(std::span<const layer_kind> layers, int rank, bool recomputes) {
  double forward = 0;
  double input = 0;
  double weight = 0;
  double held = 0;
  double kept = 0;
  for (const layer_kind& layer : layers) {
    forward += layer.forward;
    input += layer.backward_input + (recomputes ? layer.forward : 0);
    weight += layer.backward_weight;
    held += static_cast<double>(recomputes ? layer.input : layer.activation);
    kept += kept_of(layer);
  }
  const double split_rise = recomputes ? rise_of_rebuilding(layers, true) : 0;
  const double whole_rise = recomputes ? rise_of_rebuilding(layers, false) : 0;
  return {.rank = rank,
          .cost = {forward, input, weight, input + weight},
          .rise = {held, std::max(split_rise, kept - held), 0, whole_rise},
          .change = {held, kept - held, -kept, -held}};
}

std::vector<std::vector<int>> all_placements(const plan_options& options, int layers) {
  const int p = options.ranks;
  std::vector<std::vector<int>> placements;
  for (int laps = 1; laps <= 4 && laps * p <= layers; ++laps)
    for (const bool zigzags : {false, true}) {
      std::vector<int> holders(laps * p);
      for (int s = 0; s < laps * p; ++s)
        holders[s] = zigzags && s / p % 2 == 1 ? p - 1 - s % p : s % p;
      if ((options.stages_per_rank == 0 || options.stages_per_rank == laps) &&
          std::ranges::count(placements, holders) == 0)
        placements.push_back(holders);
    }
  return placements;
}

/// Bit i of `ends` says that a stage ends after layer i.
std::vector<int> cut_at(unsigned ends, int layers) {
  std::vector<int> cut = {1};
  for (int i = 0; i + 1 < layers; ++i) {
    if ((ends >> i & 1) != 0) cut.push_back(0);
    ++cut.back();
  }
  return cut;
}

}  // namespace

reference_cut cut_by_definition(const plan_options& options, const std::vector<int>& stage_ranks,
                                const std::vector<int>& cut, const std::vector<bool>& recompute) {
  const std::vector<layer_kind> layers = each_layer(options);
  reference_cut made{{}, std::vector<double>(options.ranks)};
  std::vector<double> workspaces(options.ranks);
  std::span<const layer_kind> left = layers;
  for (std::size_t s = 0; s < cut.size(); left = left.subspan(cut[s++])) {
    const int rank = stage_ranks[s];
    made.stages.push_back(stage_of(left.first(cut[s]), rank, recompute[s]));
    for (const layer_kind& layer : left.first(cut[s])) {
      made.fixed_memory[rank] += static_cast<double>(layer.weights);
      workspaces[rank] = std::max(workspaces[rank], static_cast<double>(layer.workspace));
    }
  }
  for (int rank = 0; rank < options.ranks; ++rank) made.fixed_memory[rank] += workspaces[rank];
  return made;
}

double delay_by_definition(const plan_options& options, int one, int other) {
  if (one == other) return 0;
  if (options.link_comm.empty()) return options.comm.value_or(0);
  if (std::abs(one - other) == 1) return options.link_comm[std::min(one, other)];
  return std::ssize(options.link_comm) == options.ranks ? options.link_comm.back()
                                                        : std::ranges::max(options.link_comm);
}

std::vector<double> peaks_by_definition(const twinfold::pipeline_plan& plan) {
  const reference_cut made =
      cut_by_definition(plan.options(), plan.stage_ranks(), plan.cut(), plan.recompute());
  std::vector<double> peaks = made.fixed_memory;
  for (int rank = 0; rank < plan.options().ranks; ++rank) {
    double level = made.fixed_memory[rank];
    for (const twinfold::plan_op& op : plan.ops(rank)) {
      const reference_stage& own = made.stages[op.stage];
      peaks[rank] = std::max(peaks[rank], level + own.rise[static_cast<int>(op.kind)]);
      level += own.change[static_cast<int>(op.kind)];
    }
  }
  return peaks;
}

plan_options costs_by_stage(const twinfold::pipeline_plan& plan) {
  const plan_options& given = plan.options();
  plan_options options{.ranks = given.ranks,
                       .microbatches = given.microbatches,
                       .comm = given.comm,
                       .link_comm = given.link_comm};
  for (const reference_stage& own :
       cut_by_definition(given, plan.stage_ranks(), plan.cut(), plan.recompute()).stages) {
    options.forward.push_back(own.cost[0]);
    options.backward_input.push_back(own.cost[1]);
    options.backward_weight.push_back(own.cost[2]);
  }
  return options;
}

std::vector<reference_cut> all_cuts(const plan_options& options) {
  const int layers = static_cast<int>(each_layer(options).size());
  std::vector<reference_cut> all;
  for (const std::vector<int>& holders : all_placements(options, layers)) {
    const int stages = static_cast<int>(holders.size());
    for (unsigned ends = 0; ends < 1U << (layers - 1); ++ends) {
      const std::vector<int> cut = cut_at(ends, layers);
      if (std::ssize(cut) != stages || (!options.cut.empty() && cut != options.cut)) continue;
      for (unsigned chosen = 0; chosen < 1U << stages; ++chosen) {
        if ((options.recompute == twinfold::recompute_mode::none && chosen != 0) ||
            (options.recompute == twinfold::recompute_mode::all && std::popcount(chosen) != stages))
          continue;
        std::vector<bool> recompute(stages);
        for (int s = 0; s < stages; ++s) recompute[s] = (chosen >> s & 1) != 0;
        all.push_back(cut_by_definition(options, holders, cut, recompute));
      }
    }
  }
  return all;
}

}  // namespace test
