// Branch and bound over the ops in the order of their starts. It shares no code with the planner.
#include "schedule/exhaustive_cuts.hpp"

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <string>
#include <unordered_map>

#include "schedule/layer_reference.hpp"

namespace test {
namespace {

using twinfold::plan_options;

constexpr double endless = std::numeric_limits<double>::infinity();
constexpr int forward_op = 0;  // As in op_kind.
constexpr int input_op = 1;
constexpr int weight_op = 2;
constexpr int whole_op = 3;

double least_memory_of(const reference_cut& cut, bool may_split) {
  std::vector<double> levels = cut.fixed_memory;
  double peak = 0;
  for (const reference_stage& own : cut.stages) {
    levels[own.rank] += own.change[forward_op];
    peak = std::max(peak, levels[own.rank] + std::min(own.rise[whole_op],
                                                      may_split ? own.rise[input_op] : endless));
  }
  return peak;
}

class order_search {
 public:
  order_search(const plan_options& options, const reference_cut& cut, double& best,
               std::int64_t& steps_left)
      : stages_(cut.stages),
        last_(static_cast<int>(stages_.size()) - 1),
        microbatches_(options.microbatches),
        fuses_(options.backward == twinfold::backward_mode::fused),
        limit_(options.memory ? static_cast<double>(*options.memory) : endless),
        memory_(cut.fixed_memory),
        free_at_(options.ranks),
        origins_(options.ranks),
        done_(3 * stages_.size(), 0),
        ends_(done_.size() * microbatches_),
        best_(best),
        steps_left_(steps_left) {
    for (int s = 0; s < last_; ++s)
      delays_.push_back(delay_by_definition(options, stages_[s].rank, stages_[s + 1].rank));
    for (int r = 1; r < options.ranks && options.minimize == twinfold::plan_objective::span; ++r)
      origins_[r] = origins_[r - 1] + stages_[r - 1].cost[forward_op] + delays_[r - 1];
    tails_.resize(done_.size());
    for (int s = 0; s <= last_; ++s) {
      tails_[3 * s + weight_op] = -origins_[stages_[s].rank];
      tails_[3 * s + input_op] =
          s == 0 ? cost(0, weight_op) : delays_[s - 1] + with_tail(s - 1, input_op);
    }
    for (int s = last_; s >= 0; --s)
      tails_[3 * s] =
          s == last_ ? with_tail(s, input_op) : delays_[s] + with_tail(s + 1, forward_op);
  }

  void extend(double now) {
    const double least = least_possible(now);
    if (least >= best_ - 1e-9 || --steps_left_ < 0 || is_dominated(now)) return;
    if (std::ranges::count(done_, microbatches_) == std::ssize(done_)) best_ = least;

    struct move {
      double start;
      int stage;
      int kind;
    };
    std::vector<move> moves;
    double latest = endless;
    for (int s = 0; s <= last_; ++s)
      for (const int kind : {input_op, whole_op, forward_op, weight_op}) {
        const double start = start_of(s, kind, now);
        if (start == endless) continue;
        moves.push_back({start, s, kind});
        // An op that takes no memory loses nothing by filling time in which nothing else starts.
        if (kind != whole_op && stages_[s].rise[kind] <= 0)
          latest = std::min(latest, start + std::max(stages_[s].cost[kind], 1e-6));
      }
    std::ranges::stable_sort(moves, {}, &move::start);
    for (const move& next : moves)
      if (next.start < latest) take(next.stage, next.kind, next.start);
  }

 private:
  struct pending_op {
    double head;
    double cost;
    double tail;
  };

  /// For bounds, a fused backward is its input gradient, and leaves a W that takes no time.
  double cost(int s, int kind) const {
    return !fuses_ || kind == forward_op ? stages_[s].cost[kind]
           : kind == input_op            ? stages_[s].cost[whole_op]
                                         : 0;
  }
  double with_tail(int s, int kind) const { return cost(s, kind) + tails_[3 * s + kind]; }
  int done(int s, int kind) const { return done_[3 * s + kind]; }
  double& end_of(int s, int kind, int k) { return ends_[(3 * s + kind) * microbatches_ + k]; }

  /// How many microbatches have reached the stage's ops of this kind.
  int arrived(int s, int kind) const {
    if (kind == forward_op) return s == 0 ? microbatches_ : done(s - 1, forward_op);
    return kind == weight_op ? done(s, input_op)
           : s == last_      ? done(s, forward_op)
                             : done(s + 1, input_op);
  }

  double arrival(int s, int kind, int k) {
    if (kind == forward_op) return s == 0 ? 0 : end_of(s - 1, forward_op, k) + delays_[s - 1];
    if (kind == weight_op) return end_of(s, input_op, k);
    return s == last_ ? end_of(s, forward_op, k) : end_of(s + 1, input_op, k) + delays_[s];
  }

  double start_of(int s, int kind, double now) {
    const reference_stage& own = stages_[s];
    const int lane = kind == whole_op ? input_op : kind;
    // Unless it needs less memory, a whole backward is no better than its halves in turn.
    const bool is_useful = kind == whole_op ? fuses_ || own.rise[whole_op] < own.rise[input_op]
                                            : !fuses_ || kind == forward_op;
    if (!is_useful || done(s, lane) == arrived(s, lane) ||
        memory_[own.rank] + own.rise[kind] > limit_)
      return endless;
    return std::max({now, free_at_[own.rank], arrival(s, lane, done(s, lane))});
  }

  void take(int s, int kind, double start) {
    const reference_stage& own = stages_[s];
    const auto count = [&](int step) {
      for (const int lane : {forward_op, input_op, weight_op})
        if (lane == kind || (kind == whole_op && lane != forward_op))
          done_[3 * s + lane] = static_cast<char>(done(s, lane) + step);
      memory_[own.rank] += step * own.change[kind];
    };
    const double was_free_at = free_at_[own.rank];
    const int lane = kind == whole_op ? input_op : kind;
    end_of(s, lane, done(s, lane)) = free_at_[own.rank] = start + own.cost[kind];
    count(1);
    extend(start);
    count(-1);
    free_at_[own.rank] = was_free_at;
  }

  /// Jackson's preemptive schedule, which no order of one rank's ops beats.
  static double one_machine_bound(std::vector<pending_op>& ops) {
    std::ranges::sort(ops, {}, &pending_op::head);
    double bound = 0;
    double time = 0;
    for (std::size_t first = 0, released = 0; first < ops.size();) {
      if (first == released) time = std::max(time, ops[released].head);
      while (released < ops.size() && ops[released].head <= time) ++released;
      std::swap(ops[first], *std::ranges::max_element(ops.data() + first, ops.data() + released, {},
                                                      &pending_op::tail));
      pending_op& urgent = ops[first];
      if (released < ops.size() && time + urgent.cost > ops[released].head) {
        urgent.cost -= ops[released].head - time;
        time = ops[released].head;
      } else {
        bound = std::max(bound, (time += urgent.cost) + urgent.tail);
        ++first;
      }
    }
    return bound;
  }

  /// Leaves the earliest end of each op to come in `ends_`.
  double least_possible(double now) {
    pending_.resize(free_at_.size());
    for (std::vector<pending_op>& ops : pending_) ops.clear();
    const auto add = [&](int s, int kind, int k) {
      if (k < done(s, kind)) return;
      const int rank = stages_[s].rank;
      double head = std::max({now, free_at_[rank], arrival(s, kind, k),
                              k > done(s, kind) ? end_of(s, kind, k - 1) : 0});
      if (kind == forward_op) head = std::max(head, room_for_forward(s, k));
      end_of(s, kind, k) = head + cost(s, kind);
      pending_[rank].push_back({head, cost(s, kind), tails_[3 * s + kind]});
    };
    for (int k = 0; k < microbatches_; ++k) {
      for (int s = 0; s <= last_; ++s) add(s, forward_op, k);
      for (int s = last_; s >= 0; --s)
        for (const int kind : {input_op, weight_op}) add(s, kind, k);
    }
    double least = 0;
    for (std::size_t r = 0; r < pending_.size(); ++r)
      least = std::max({least, free_at_[r] - origins_[r], one_machine_bound(pending_[r])});
    return least;
  }

  /// The k-th forward of stage s follows k forwards on each of the rank's earlier stages, so enough
  /// of all their backwards must have ended to leave it room.
  double room_for_forward(int s, int k) {
    const int rank = stages_[s].rank;
    double excess = memory_[rank] - limit_;
    freed_.clear();
    for (int each = 0; each <= last_; ++each) {
      const reference_stage& own = stages_[each];
      if (own.rank != rank) continue;
      const int forwards = std::max(done(each, forward_op), each <= s ? k + 1 : 0);
      excess += (forwards - done(each, forward_op)) * own.change[forward_op] +
                (done(each, input_op) - done(each, weight_op)) * own.change[weight_op];
      for (int before = done(each, input_op); before < std::min(forwards, k); ++before)
        freed_.emplace_back(end_of(each, input_op, before), own.change[forward_op]);
    }
    if (excess <= 0) return 0;
    std::ranges::sort(freed_);
    for (const auto& [time, size] : freed_) {
      excess -= size;
      if (excess <= 0) return time;
    }
    return endless;
  }

  /// Whether the same ops were done before, with nothing later than now.
  bool is_dominated(double now) {
    std::vector<double> times = free_at_;
    for (const double time : free_at_) times.push_back(std::max(time, now));
    for (int s = 0; s <= last_; ++s)
      for (const int kind : {forward_op, input_op})
        for (int k = done(s, kind); k < arrived(s, kind); ++k)
          times.push_back(std::max({now, free_at_[stages_[s].rank], arrival(s, kind, k)}));
    std::vector<std::vector<double>>& seen = seen_[done_];
    for (const std::vector<double>& earlier : seen)
      if (std::ranges::equal(earlier, times, std::less_equal{})) return true;
    std::erase_if(seen, [&](const std::vector<double>& earlier) {
      return std::ranges::equal(times, earlier, std::less_equal{});
    });
    seen.push_back(std::move(times));
    return false;
  }

  const std::vector<reference_stage>& stages_;
  int last_;
  int microbatches_;
  bool fuses_;
  double limit_;
  std::vector<double> delays_;
  std::vector<double> tails_;  // By stage and kind, the path from an op's end to the plan's.
  std::vector<double> memory_;
  std::vector<double> free_at_;
  std::vector<double> origins_;
  std::string done_;  // A count for each stage and kind. Microbatches are alike, so go in order.
  std::vector<double> ends_;
  std::vector<std::vector<pending_op>> pending_;
  std::vector<std::pair<double, double>> freed_;
  std::unordered_map<std::string, std::vector<std::vector<double>>> seen_;
  double& best_;
  std::int64_t& steps_left_;
};

bool may_split(const plan_options& options) {
  return options.backward != twinfold::backward_mode::fused;
}

}  // namespace

std::optional<double> best_over_cuts(const plan_options& options, double known,
                                     std::int64_t most_steps) {
  for (const reference_cut& cut : all_cuts(options))
    if (!options.memory ||
        least_memory_of(cut, may_split(options)) <= static_cast<double>(*options.memory))
      order_search(options, cut, known, most_steps).extend(0);
  return most_steps < 0 ? std::nullopt : std::optional(known);
}

std::uint64_t least_memory_over_cuts(const plan_options& options) {
  double least = endless;
  for (const reference_cut& cut : all_cuts(options))
    least = std::min(least, least_memory_of(cut, may_split(options)));
  return static_cast<std::uint64_t>(least);
}

plan_options small_model(int layers, int ranks, int microbatches, std::mt19937& random) {
  const auto up_to = [&](std::uint64_t most) { return random() % (most + 1); };
  const auto time_from = [&](int least) { return least + static_cast<double>(up_to(5)); };
  plan_options options{.ranks = ranks, .microbatches = microbatches};
  std::uint64_t activations = 0;
  for (int left = layers; left > 0; left -= options.layers.back().count) {
    const std::uint64_t activation = 2 + up_to(18);
    options.layers.push_back({.name = "layer",
                              .count = 1 + static_cast<int>(up_to(std::min(left - 1, 3))),
                              .forward = time_from(1),
                              .backward_input = time_from(1),
                              .backward_weight = time_from(0),
                              .activation = activation,
                              .kept = up_to(activation * 5 / 4),
                              .input = up_to(activation / 3),
                              .weights = up_to(20),
                              .workspace = up_to(1) * up_to(6)});
    activations += activation * options.layers.back().count;
  }
  options.comm = static_cast<double>(up_to(1) * up_to(2));
  if (up_to(3) == 0) options.backward = twinfold::backward_mode::fused;
  if (up_to(3) == 0) options.minimize = twinfold::plan_objective::span;
  options.memory =
      least_memory_over_cuts(options) + up_to(up_to(activations * microbatches / ranks));
  return options;
}

}  // namespace test
