// Each rank runs until it needs an op that has no time yet, and the rank that times that op wakes
// it. An op is so looked at once, and once more for each of its neighbours that wakes it.
#include "schedule/model/simulator.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <optional>

#include "schedule/formats/op_text.hpp"

namespace twinfold::detail {
namespace {

class simulator {
 public:
  simulator(const pipeline& model, op_orders& given)
      : model_(model),
        given_(given),
        orders_(given.orders),
        kinds_seen_(model.stages.size() * model.microbatches),
        next_(orders_.size()),
        waiting_(orders_.size()) {}

  void run() {
    for (int rank = 0; rank < model_.ranks(); ++rank) check_order(rank);
    check_complete();
    time_ops();
    for (int rank = 0; rank < model_.ranks(); ++rank)
      if (next_[rank] < orders_[rank].size()) throw_deadlock(rank);
  }

 private:
  static constexpr std::uint8_t bit(op_kind kind) {
    return static_cast<std::uint8_t>(1 << static_cast<int>(kind));
  }

  /// The passes that an op of this kind does.
  static constexpr std::uint8_t passes(op_kind kind) {
    return kind == op_kind::backward
               ? bit(op_kind::backward_input) | bit(op_kind::backward_weight) | bit(kind)
               : bit(kind);
  }

  std::size_t index(const plan_op& op) const {
    return static_cast<std::size_t>(op.stage) * model_.microbatches + op.microbatch;
  }

  void check_order(int rank) {
    for (const plan_op& op : orders_[rank]) {
      std::uint8_t& seen = kinds_seen_[index(op)];
      if ((seen & passes(op.kind)) != 0) {
        const bool mixes = ((seen & bit(op_kind::backward)) != 0) != (op.kind == op_kind::backward);
        throw order_error(rank, fmt::format("{} is repeated", describe(op)),
                          mixes && op.kind != op_kind::forward
                              ? "A B does the work of I and W, so keep either it or those two."
                              : "Keep only one.");
      }
      seen |= passes(op.kind);
    }
    int last_forwards = 0;
    for (const plan_op& op : orders_[rank]) {
      if (op.kind != op_kind::forward || op.stage != model_.stage_count() - 1) continue;
      const plan_op due{op_kind::forward, op.stage, last_forwards++};
      if (op.microbatch == due.microbatch) continue;
      if ((kinds_seen_[index(due)] & bit(op_kind::forward)) == 0) throw_missing(due);
      throw order_error(
          rank,
          fmt::format("{} is out of order: it comes before {}", describe(op), torch_cell(due)),
          "Put the last stage's forwards in microbatch order, or PyTorch loses gradients.");
    }
  }

  void check_complete() const {
    for (int s = 0; s < model_.stage_count(); ++s)
      for (int k = 0; k < model_.microbatches; ++k) {
        const std::uint8_t seen = kinds_seen_[index({op_kind::forward, s, k})];
        for (const op_kind kind :
             {op_kind::forward, op_kind::backward_input, op_kind::backward_weight})
          if ((seen & bit(kind)) == 0)
            throw_missing({seen == bit(op_kind::forward) ? usual_backward(s) : kind, s, k});
      }
  }

  op_kind usual_backward(int s) const {
    const bool fuses = std::ranges::any_of(orders_[model_.stages[s].rank], [](const plan_op& op) {
      return op.kind == op_kind::backward;
    });
    return fuses ? op_kind::backward : op_kind::backward_input;
  }

  [[noreturn]] void throw_missing(const plan_op& op) const {
    const int rank = model_.stages[op.stage].rank;
    throw order_error(rank, fmt::format("{} is missing", describe(op)),
                      fmt::format("Add it to rank {}.", rank));
  }

  /// What `op` directly follows. A whole backward stands as its input gradient.
  std::optional<plan_op> need(const plan_op& op) const {
    if (op.kind == op_kind::forward) {
      if (op.stage == 0) return {};
      return plan_op{op_kind::forward, op.stage - 1, op.microbatch};
    }
    if (op.kind == op_kind::backward_weight)
      return plan_op{op_kind::backward_input, op.stage, op.microbatch};
    if (op.stage == model_.stage_count() - 1)
      return plan_op{op_kind::forward, op.stage, op.microbatch};
    return plan_op{op_kind::backward_input, op.stage + 1, op.microbatch};
  }

  double& end_of(const plan_op& op) {
    return ends_[2 * index(op) + (op.kind == op_kind::forward ? 0 : 1)];
  }

  void time_ops() {
    ends_.assign(2 * kinds_seen_.size(), never);
    awaited_.resize(model_.ranks());
    awake_.resize(model_.ranks());
    std::iota(awake_.rbegin(), awake_.rend(), 0);
    while (!awake_.empty()) {
      const int rank = awake_.back();
      awake_.pop_back();
      while (next_[rank] < orders_[rank].size() && time_next(rank)) {
      }
    }
  }

  /// Times the rank's next op, or pair of ops. False where it must wait.
  bool time_next(int rank) {
    std::vector<plan_op>& order = orders_[rank];
    const std::size_t first = next_[rank];
    const bool is_pair = model_.overlap_ratio && given_.overlaps_next(rank, first);
    const std::size_t last = first + (is_pair ? 1 : 0);
    double time = first == 0 ? 0 : order[first - 1].end;
    for (std::size_t i = first; i <= last; ++i) {
      const std::optional<plan_op> needed = need(order[i]);
      if (!needed) continue;
      const double& ready = end_of(*needed);
      if (ready == never) {
        awaited_[rank] = &ready;
        waiting_[rank] = i;
        return false;
      }
      const bool is_local = needed->stage == order[i].stage;
      const double delay =
          is_local ? 0 : model_.comm_after(std::min(needed->stage, order[i].stage));
      time = std::max(time, ready + delay);
    }
    const double scale = is_pair ? *model_.overlap_ratio : 1;
    for (std::size_t i = first; i <= last; ++i) {
      order[i].start = time;
      order[i].end = time += scale * model_.stages[order[i].stage].cost(order[i].kind);
    }
    for (std::size_t i = first; i <= last; ++i) send_result(order[i], time);
    next_[rank] = last + 1;
    return true;
  }

  void send_result(const plan_op& op, double time) {
    if (op.kind == op_kind::backward_weight) return;
    end_of(op) = time;
    const int onward = op.stage + (op.kind == op_kind::forward ? 1 : -1);
    if (onward < 0 || onward == model_.stage_count()) return;
    if (const int other = model_.stages[onward].rank; awaited_[other] == &end_of(op))
      awake_.push_back(other);
  }

  // A stuck rank may only be waiting for others that are, so follow the waits into their circle.
  [[noreturn]] void throw_deadlock(int rank) const {
    const auto stuck = [&](int each) { return orders_[each][waiting_[each]]; };
    const auto wanted = [&](int each) {
      plan_op op = need(stuck(each)).value_or(plan_op{});
      if (op.kind != op_kind::forward && (kinds_seen_[index(op)] & bit(op_kind::backward)) != 0)
        op.kind = op_kind::backward;
      return op;
    };
    const auto holder = [&](int each) { return model_.stages[wanted(each).stage].rank; };
    for (std::vector<bool> met(model_.ranks()); !met[rank]; rank = holder(rank)) met[rank] = true;

    const std::string late = torch_cell(wanted(rank));
    throw order_error(
        rank,
        fmt::format("{} is deadlocked: it waits for {}, which rank {} runs only after {}",
                    describe(stuck(rank)), late, holder(rank), torch_cell(stuck(holder(rank)))),
        fmt::format("Move {} earlier, or {} later.", late, torch_cell(stuck(rank))));
  }

  const pipeline& model_;
  const op_orders& given_;
  rank_orders& orders_;
  std::vector<std::uint8_t> kinds_seen_;
  std::vector<std::size_t> next_;     // Each rank's first op without a time.
  std::vector<std::size_t> waiting_;  // The op that it waits with: that one, or its partner.
  std::vector<double> ends_;
  std::vector<const double*> awaited_;
  std::vector<int> awake_;
};

/// What the rank's ops take, where the pairs among them are shortened.
double busy_time(const pipeline& model, int rank, const std::vector<plan_op>& order) {
  if (!model.overlap_ratio) return model.work(rank) * model.microbatches;
  double total = 0;
  for (const plan_op& op : order) total += op.end - op.start;
  return total;
}

}  // namespace

double peak_of(const pipeline& model, int rank, const std::vector<plan_op>& order) {
  memory_gauge memory(model, rank);
  double peak = 0;
  for (const plan_op& op : order) peak = std::max(peak, memory.step(op).during);
  return peak;
}

double timed_orders::highest_peak() const { return std::ranges::max(peaks); }

timed_orders simulate(const pipeline& model, op_orders orders) {
  simulator(model, orders).run();
  timed_orders timed{std::move(orders)};
  double busiest = 0;
  for (int rank = 0; rank < model.ranks(); ++rank) {
    const std::vector<plan_op>& order = timed.orders[rank];
    timed.makespan = std::max(timed.makespan, order.back().end);
    timed.span = std::max(timed.span, order.back().end - order.front().start);
    timed.peaks.push_back(peak_of(model, rank, order));
    busiest = std::max(busiest, busy_time(model, rank, order));
  }
  timed.bubble = at_most(timed.span, busiest) ? 0 : 1 - busiest / timed.span;
  return timed;
}

}  // namespace twinfold::detail
