#include "schedule/cuts/partitions.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace twinfold::detail {
namespace {

std::vector<int> equal_shares(int layers, int stages) {
  std::vector<int> cut(stages, layers / stages);
  std::fill_n(cut.begin(), layers % stages, layers / stages + 1);
  return cut;
}

/// For each first layer, the cost of a stage of 1, 2, 3 ... layers. It must not fall as they grow.
using segment_costs = std::vector<std::vector<double>>;

/// Linear partitioning by dynamic programming. Of the cuts whose dearest stage is cheapest, it
/// takes that with the least sum of squares.
std::vector<int> min_max_cut(const segment_costs& costs, int stages) {
  const int layers = static_cast<int>(costs.size());
  std::vector<std::vector<int>> lengths(stages, std::vector<int>(layers + 1));
  const auto solve = [&](double dearest, const auto& join) {
    std::vector<double> best(layers + 1, never);
    best[0] = 0;
    for (int s = 0; s < stages; ++s) {
      std::vector<double> next(layers + 1, never);
      const int end = layers - (stages - 1 - s);
      for (int first = s; first < end; ++first)
        for (int last = first; last < end && at_most(costs[first][last - first], dearest); ++last)
          if (const double total = join(best[first], costs[first][last - first]);
              total < next[last + 1]) {
            next[last + 1] = total;
            lengths[s][last + 1] = last + 1 - first;
          }
      best = std::move(next);
    }
    return best[layers];
  };
  double on_equal_shares = 0;
  for (int first = 0; const int length : equal_shares(layers, stages))
    on_equal_shares =
        std::max(on_equal_shares, costs[std::exchange(first, first + length)][length - 1]);
  const double dearest = solve(on_equal_shares, [](double a, double b) { return std::max(a, b); });
  solve(dearest, [](double sum, double cost) { return sum + cost * cost; });

  std::vector<int> cut(stages);
  for (int s = stages - 1, end = layers; s >= 0; --s) end -= cut[s] = lengths[s][end];
  return cut;
}

double lone_peak(const stage_sum& sum) {
  stage made;
  sum.store(made);
  return sum.weights() + sum.workspace() + made.held + made.fused_surge;
}

void visit_cuts(partition& parts, std::size_t s, int left, const std::function<void()>& visit) {
  const int later = static_cast<int>(parts.cut.size() - 1 - s);
  for (parts.cut[s] = later == 0 ? left : 1; parts.cut[s] <= left - later; ++parts.cut[s])
    later == 0 ? visit() : visit_cuts(parts, s + 1, left - parts.cut[s], visit);
}

}  // namespace

std::vector<double> least_peaks(pipeline model, bool fuses) {
  model.fuses = fuses;
  std::vector<double> peaks = model.fixed_memory;
  for (int rank = 0; rank < model.ranks(); ++rank) peaks[rank] += model.least_capacity(rank);
  return peaks;
}

partition_range::partition_range(const layer_stack& stack, context_state& context)
    : stack_(stack),
      context_(context),
      // Without a limit, recomputing could only cost time.
      is_recompute_free_(options().recompute == recompute_mode::automatic &&
                         options().recompute_by_stage.empty() && options().memory) {}

partition partition_range::with_cut(stage_layout layout, const std::vector<int>& cut) const {
  partition parts{layout, is_cut_free() ? cut : options().cut, options().recompute_by_stage,
                  fuses_backwards(options())};
  parts.recompute.resize(stages_of(layout), options().recompute == recompute_mode::all);
  return parts;
}

std::vector<partition> partition_range::even_partitions(stage_layout layout) const {
  const int stages = stages_of(layout);
  std::vector<partition> even = {with_cut(layout, equal_shares(stack_.size(), stages))};
  if (stack_.size() - 2 < stages) return even;
  std::vector<int> cut = equal_shares(stack_.size() - 2, stages);
  ++cut.front();
  ++cut.back();
  if (partition other = with_cut(layout, cut); other != even[0]) even.push_back(std::move(other));
  return even;
}

partition partition_range::balanced_partition(stage_layout layout) const {
  segment_costs costs(stack_.size());
  for (int first = 0; first < stack_.size(); ++first)
    for (double work = 0; const layer& next : stack_.layers().subspan(first))
      costs[first].push_back(work += next.work());
  return with_cut(layout, min_max_cut(costs, stages_of(layout)));
}

partition partition_range::lean_partition(stage_layout layout) const {
  const bool may_keep = is_recompute_free_ || options().recompute != recompute_mode::all;
  const bool may_recompute = is_recompute_free_ || options().recompute == recompute_mode::all;
  segment_costs costs(stack_.size());
  std::vector<std::vector<bool>> recomputes(stack_.size());
  for (int first = 0; first < stack_.size(); ++first) {
    stage_sum kept(false);
    stage_sum rebuilt(true);
    for (const layer& next : stack_.layers().subspan(first)) {
      kept.add(next);
      rebuilt.add(next);
      const bool helps = may_recompute && (!may_keep || lone_peak(rebuilt) < lone_peak(kept));
      costs[first].push_back(lone_peak(helps ? rebuilt : kept));
      recomputes[first].push_back(helps);
    }
  }
  partition parts = with_cut(layout, min_max_cut(costs, stages_of(layout)));
  if (!is_recompute_free_) return parts;
  for (int s = 0, first = 0; s < stages_of(layout); first += parts.cut[s++])
    parts.recompute[s] = !recomputes_by_stage() || recomputes[first][parts.cut[s] - 1];
  return parts;
}

double partition_range::count(stage_layout layout) const {
  const int stages = stages_of(layout);
  double count = recomputes_by_stage() ? std::ldexp(1, stages) : is_recompute_free_ ? 2 : 1;
  for (int i = 1; is_cut_free() && i < stages; ++i) count = count * (stack_.size() - i) / i;
  return count;
}

void partition_range::for_each(stage_layout layout,
                               const std::function<void(const partition&)>& visit) const {
  partition parts = with_cut(layout, std::vector<int>(stages_of(layout)));
  const auto visit_recomputations = [&] {
    // Counts in binary, and so ends where it began.
    for (bool is_first = true; is_first || std::ranges::count(parts.recompute, true) != 0;
         is_first = false) {
      visit(parts);
      if (!is_recompute_free_) return;
      for (auto&& digit : parts.recompute) {
        digit = !digit;
        if (digit && recomputes_by_stage()) break;
      }
    }
  };
  is_cut_free() ? visit_cuts(parts, 0, stack_.size(), visit_recomputations)
                : visit_recomputations();
}

void partition_range::perturb(partition& parts, random_numbers& random) const {
  const int ranks = options().ranks;
  const int stages = stages_of(parts.layout);
  const auto on_rank_of = [&](int s) {
    const int lap = random.below(parts.layout.stages_per_rank);
    const bool turns = parts.layout.zigzags && (lap + s / ranks) % 2 == 1;
    return lap * ranks + (turns ? ranks - 1 - s % ranks : s % ranks);
  };
  const auto move_layer = [&](int from, int to) {
    if (!is_cut_free() || parts.cut[from] == 1) return;
    --parts.cut[from];
    ++parts.cut[to];
  };
  const int one = random.below(stages);
  const int other = random.below(stages);
  if (is_recompute_free_ && (!is_cut_free() || random.chance(recomputes_by_stage() ? 0.3 : 0.02))) {
    if (!recomputes_by_stage()) return parts.recompute.flip();
    parts.recompute[one].flip();
    // The rank's work has changed, and one of these may even it out.
    if (random.chance(0.3)) parts.recompute[on_rank_of(one)].flip();
    if (random.chance(0.4))
      parts.recompute[one] ? move_layer(on_rank_of(one), other)
                           : move_layer(other, on_rank_of(one));
    return;
  }
  const double draw = random.uniform(0, 1);
  if (draw < 0.3 && parts.layout.stages_per_rank > 1) return move_layer(one, on_rank_of(one));
  move_layer(one, other);
  if (draw > 0.8) move_layer(on_rank_of(other), random.below(stages));
}

costed_partition partition_range::improve(partition start, const partition_cost& cost, int steps,
                                          double tolerance, random_numbers& random) const {
  const double first_cost = cost(start);
  costed_partition current{std::move(start), first_cost};
  costed_partition best = current;
  partition next;
  for (int left = steps; left > 0; --left) {
    if (left % 256 == 0) context_.report({"cutting"});
    next = current.parts;
    perturb(next, random);
    if (next == current.parts) continue;
    const double next_cost = cost(next);
    const double part = static_cast<double>(left) / steps;
    if (next_cost > current.cost * (1 + tolerance * part * part)) continue;
    std::swap(current.parts, next);
    current.cost = next_cost;
    if (next_cost < best.cost) best = current;
  }
  return best;
}

}  // namespace twinfold::detail
