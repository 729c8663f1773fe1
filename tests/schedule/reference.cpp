#include "schedule/reference.hpp"

#include <algorithm>
#include <limits>
#include <map>

#include "schedule/layer_reference.hpp"

namespace test {
namespace {

using twinfold::op_kind;
using twinfold::plan_op;
using twinfold::plan_options;

constexpr double unknown = std::numeric_limits<double>::infinity();
constexpr op_kind f = op_kind::forward;
constexpr op_kind b = op_kind::backward_input;
constexpr op_kind w = op_kind::backward_weight;

std::optional<plan_op> dependency(const plan_op& op, int stages) {
  if (op.kind == f && op.stage == 0) return {};
  if (op.kind == f) return plan_op{f, op.stage - 1, op.microbatch};
  if (op.kind == w) return plan_op{b, op.stage, op.microbatch};
  if (op.stage == stages - 1) return plan_op{f, op.stage, op.microbatch};
  return plan_op{b, op.stage + 1, op.microbatch};
}

/// A plan in the making, to which an op can be added if what it needs is there.
class partial_plan {
 public:
  struct rank_state {
    double first_start = unknown;
    double end = 0;
    double memory = 0;
    double work = 0;
  };

  partial_plan(const plan_options& options, const std::vector<int>& stage_ranks)
      : ranks(options.ranks),
        options_(options),
        stage_ranks_(stage_ranks),
        shares_(stage_ranks.size()),
        ends_(3 * stage_ranks.size() * options.microbatches, unknown) {
    for (std::size_t s = 0; s < shares_.size(); ++s)
      shares_[s] = static_cast<double>(std::ranges::count(stage_ranks, stage_ranks[s]));
  }

  double cost(op_kind kind, int stage) const {
    if (kind == op_kind::backward) return cost(b, stage) + cost(w, stage);
    const std::vector<double>& costs = kind == f   ? options_.forward
                                       : kind == b ? options_.backward_input
                                                   : options_.backward_weight;
    return costs.size() == 1 ? costs[0] / shares_[stage] : costs[stage];
  }

  double& end_of(const plan_op& op) {
    const int kind = static_cast<int>(op.kind == op_kind::backward ? b : op.kind);
    return ends_[(op.stage * 3 + kind) * options_.microbatches + op.microbatch];
  }

  double start_of(const plan_op& op) {
    const int rank = stage_ranks_[op.stage];
    const std::optional<plan_op> before = dependency(op, static_cast<int>(stage_ranks_.size()));
    if (!before) return ranks[rank].end;
    const double delay = delay_by_definition(options_, stage_ranks_[before->stage], rank);
    return std::max(ranks[rank].end, end_of(*before) + delay);
  }

  void add(const plan_op& op, double start) {
    const double kept = options_.kept_for_weight.value_or(1);
    rank_state& rank = ranks[stage_ranks_[op.stage]];
    rank.first_start = std::min(rank.first_start, start);
    rank.end = end_of(op) = start + cost(op.kind, op.stage);
    rank.work += cost(op.kind, op.stage);
    const double change = op.kind == f ? 1 : op.kind == b ? kept - 1 : op.kind == w ? -kept : -1;
    rank.memory += change / shares_[op.stage];
  }

  std::vector<rank_state> ranks;

 private:
  const plan_options& options_;
  const std::vector<int>& stage_ranks_;
  std::vector<double> shares_;
  std::vector<double> ends_;
};

/// Tries every plan, as its ops in the order of their starts. It drops one only when some rank's
/// remaining work alone cannot beat the best so far.
class exhaustive_search {
 public:
  exhaustive_search(const plan_options& options, const std::vector<int>& stage_ranks,
                    bool any_order)
      : options_(options),
        stage_ranks_(stage_ranks),
        any_order_(any_order),
        plan_(options, stage_ranks),
        work_(options.ranks) {
    for (int k = 0; k < options.microbatches; ++k)
      for (int s = 0; s < std::ssize(stage_ranks); ++s)
        for (const op_kind kind : {f, b, w}) {
          ops_.push_back({kind, s, k});
          work_[stage_ranks[s]] += plan_.cost(kind, s);
        }
  }

  double run() {
    extend(0, 0, -1);
    return best_;
  }

 private:
  double least_possible(double now) const {
    double least = 0;
    for (int r = 0; r < options_.ranks; ++r) {
      const partial_plan::rank_state& rank = plan_.ranks[r];
      const double left = work_[r] - rank.work;
      const double end = left < 1e-9 ? rank.end : std::max(rank.end, now) + left;
      const bool is_span = options_.minimize == twinfold::plan_objective::span;
      least = std::max(least, is_span ? end - std::min(rank.first_start, now) : end);
    }
    return least;
  }

  /// Ops that start together are taken by rank, so none below `lowest_rank` may start at `now`.
  void extend(std::size_t done, double now, int lowest_rank) {
    const double least = least_possible(now);
    if (least >= best_ - 1e-9) return;
    if (done == ops_.size()) best_ = least;
    for (const plan_op& op : ops_) {
      if (plan_.end_of(op) != unknown) continue;
      // Microbatches are alike, so they may as well be numbered as they enter.
      const bool keeps_order = !any_order_ || (op.kind == f && op.stage == 0);
      if (keeps_order && op.microbatch > 0 &&
          plan_.end_of({op.kind, op.stage, op.microbatch - 1}) == unknown)
        continue;
      const int r = stage_ranks_[op.stage];
      const double start = plan_.start_of(op);
      if (start == unknown || start < now || (start == now && r < lowest_rank)) continue;
      const partial_plan::rank_state before = plan_.ranks[r];
      plan_.add(op, start);
      if (plan_.ranks[r].memory <= options_.max_activations.value_or(unknown) + 1e-9)
        extend(done + 1, start, plan_.ranks[r].end > start ? r : -1);
      plan_.ranks[r] = before;
      plan_.end_of(op) = unknown;
    }
  }

  const plan_options& options_;
  const std::vector<int>& stage_ranks_;
  bool any_order_;
  partial_plan plan_;
  std::vector<plan_op> ops_;
  std::vector<double> work_;
  double best_ = unknown;
};

using slot_row = std::map<int, plan_op>;

int first_free_after(const slot_row& row, int slot) {
  while (row.contains(++slot)) {
  }
  return slot;
}

int slot_of(const std::vector<slot_row>& rows, const std::optional<plan_op>& op) {
  for (const slot_row& row : rows)
    for (const auto& [slot, each] : row)
      if (each == op) return slot;
  return -1;
}

int most_in_flight(const slot_row& row) {
  int in_flight = 0;
  int most = 0;
  for (const auto& [slot, op] : row) {
    in_flight += op.kind == f ? 1 : op.kind == w ? -1 : 0;
    most = std::max(most, in_flight);
  }
  return most;
}

void compact(std::vector<slot_row>& rows, int stages, int cap) {
  for (int slot = 0; slot <= rows[0].rbegin()->first + 4 * stages + 6; ++slot)
    for (slot_row& row : rows) {
      if (!row.contains(slot)) continue;
      const plan_op op = row.extract(slot).mapped();
      int to = std::max(slot_of(rows, dependency(op, stages)),
                        slot_of(rows, plan_op{op.kind, op.stage, op.microbatch - 1}));
      for (;; row.erase(to)) {
        to = first_free_after(row, to);
        row[to] = op;
        if (op.kind != f || most_in_flight(row) <= cap) break;
      }
    }
}

/// Takes out the Ws after the last F, and returns them in order.
std::vector<plan_op> lift_last_weights(slot_row& row) {
  std::vector<plan_op> lifted;
  for (int slot = row.rbegin()->first; !row.contains(slot) || row[slot].kind != f; --slot)
    if (row.contains(slot) && row[slot].kind == w)
      lifted.insert(lifted.begin(), row.extract(slot).mapped());
  return lifted;
}

}  // namespace

orders orders_of(const twinfold::pipeline_plan& plan) {
  orders all;
  all.reserve(plan.options().ranks);
  for (int rank = 0; rank < plan.options().ranks; ++rank)
    all.emplace_back(plan.ops(rank).begin(), plan.ops(rank).end());
  return all;
}

orders without_times(orders all) {
  for (std::vector<plan_op>& order : all)
    for (plan_op& op : order) op.start = op.end = 0;
  return all;
}

std::vector<int> straight_placement(int ranks) {
  std::vector<int> holders(ranks);
  for (int r = 0; r < ranks; ++r) holders[r] = r;
  return holders;
}

std::vector<int> v_placement(int ranks) {
  std::vector<int> holders = straight_placement(ranks);
  for (int r = ranks - 1; r >= 0; --r) holders.push_back(r);
  return holders;
}

std::vector<int> looped_placement(int ranks) {
  std::vector<int> holders = straight_placement(ranks);
  for (int r = 0; r < ranks; ++r) holders.push_back(r);
  return holders;
}

std::optional<reference_timing> time_by_definition(const plan_options& options,
                                                   const std::vector<int>& stage_ranks,
                                                   const orders& all) {
  partial_plan plan(options, stage_ranks);
  reference_timing result{.timed = orders(all.size()), .peaks = std::vector<double>(all.size())};
  for (bool moved = true; moved;) {
    moved = false;
    for (std::size_t r = 0; r < all.size(); ++r) {
      if (result.timed[r].size() == all[r].size()) continue;
      plan_op op = all[r][result.timed[r].size()];
      op.start = plan.start_of(op);
      if (op.start == unknown) continue;
      plan.add(op, op.start);
      op.end = plan.ranks[r].end;
      result.timed[r].push_back(op);
      result.makespan = std::max(result.makespan, op.end);
      result.span = std::max(result.span, op.end - result.timed[r][0].start);
      result.peaks[r] = std::max(result.peaks[r], plan.ranks[r].memory);
      moved = true;
    }
  }
  if (without_times(result.timed) != without_times(all)) return {};
  return result;
}

double best_by_exhaustion(const plan_options& options, const std::vector<int>& stage_ranks,
                          bool any_order) {
  return exhaustive_search(options, stage_ranks, any_order).run();
}

orders lay_out_on_slots(int ranks, int microbatches,
                        const std::function<std::vector<int>(int)>& slots_of_rank) {
  const bool is_v = slots_of_rank(0).size() == 4;
  const int stages = is_v ? 2 * ranks : ranks;
  std::vector<slot_row> rows(ranks);
  orders lifted(ranks);
  int cap = 0;
  for (int r = 0; r < ranks; ++r) {
    const std::vector<int> slots = slots_of_rank(r);
    for (int k = 0; k < microbatches; ++k) {
      const int offset = is_v ? 6 * k : 6 * (k / 2) + 2 * (k % 2);
      rows[r][offset + slots.front()] = {f, r, k};
      rows[r][offset + slots.back()] = {b, r, k};
      if (!is_v) continue;
      rows[r][offset + slots[1]] = {f, stages - 1 - r, k};
      rows[r][offset + slots[2]] = {b, stages - 1 - r, k};
    }
    for (const auto& [slot, op] : slot_row(rows[r]))
      if (op.kind == b) rows[r][first_free_after(rows[r], slot)] = {w, op.stage, op.microbatch};
    cap = std::max(cap, most_in_flight(rows[r]));
    if (is_v) lifted[r] = lift_last_weights(rows[r]);
  }
  compact(rows, stages, cap);

  orders all(ranks);
  for (int r = 0; r < ranks; ++r) {
    for (const plan_op& op : lifted[r])
      rows[r][first_free_after(rows[r], slot_of(rows, dependency(op, stages)))] = op;
    for (const auto& [slot, op] : rows[r]) all[r].push_back(op);
  }
  return all;
}

}  // namespace test
