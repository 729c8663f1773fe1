// Depth-first branch and bound, which adds ops in the order of their starts. A partial plan is
// dropped where one rank alone could not finish in time, by Jackson's preemptive schedule, or where
// another has done the same ops with nothing later.
#include "schedule/search/branch_and_bound.hpp"

#include <algorithm>
#include <functional>
#include <string>
#include <unordered_map>

namespace twinfold::detail {
namespace {

/// An op to come, with the least time before it and after it.
struct open_op {
  double head;
  double cost;
  double tail;
};

/// Always runs the op with the longest tail, and interrupts it for a longer.
double preemptive_end(std::vector<open_op>& ops, std::vector<open_op>& ready) {
  std::ranges::sort(ops, std::greater{}, &open_op::head);
  double end = 0;
  for (double time = 0; !ops.empty() || !ready.empty();) {
    if (ready.empty()) time = std::max(time, ops.back().head);
    for (; !ops.empty() && ops.back().head <= time; ops.pop_back())
      ready.insert(std::ranges::upper_bound(ready, ops.back().tail, {}, &open_op::tail),
                   ops.back());
    const double interruption = ops.empty() ? never : ops.back().head;
    if (time + ready.back().cost > interruption) {
      ready.back().cost -= interruption - time;
      time = interruption;
    } else {
      time += ready.back().cost;
      end = std::max(end, time + ready.back().tail);
      ready.pop_back();
    }
  }
  return end;
}

class order_brancher {
 public:
  order_brancher(const search_space& space, double rival, std::int64_t most_steps)
      : space_(space),
        microbatches_(space.model.microbatches),
        lanes_(space.lanes.size()),
        ranks_(space.model.ranks()),
        done_(lanes_.size(), 0),
        orders_(ranks_.size()),
        most_steps_(most_steps),
        result_{.value = rival} {
    double tail = space.model.fuses ? 0 : space.model.stages[0].backward_weight;
    for (int id = lane_count() - 1; id >= 0; --id) {
      const lane& what = space.lanes[id];
      const bool is_weight = what.kind == op_kind::backward_weight;
      lanes_[id] = {.before = is_weight ? backward_of(what.stage) : id - 1,
                    .tail = is_weight ? -space.time_origins[what.rank] : tail,
                    .ends = std::vector<double>(microbatches_)};
      if (!is_weight) tail += what.cost + what.delay_before;
    }
  }

  branching_result run() {
    branch(0);
    result_.is_complete = result_.steps <= most_steps_;
    return std::move(result_);
  }

 private:
  struct lane_state {
    int before;  // The lane that it follows, or -1.
    double tail;
    std::vector<double> ends;  // By microbatch. For an op to come, the earliest that it could be.
  };

  struct rank_state {
    double free_at = 0;
    double memory = 0;
    std::vector<open_op> open = {};
  };

  struct candidate {
    double start;
    int id;
    op_kind kind;
  };

  int lane_count() const { return static_cast<int>(lanes_.size()); }
  int backward_of(int s) const { return space_.path_length - 1 - s; }
  int weight_of(int s) const { return space_.path_length + s; }
  int done(int id) const { return static_cast<unsigned char>(done_[id]); }
  int arrived(int id) const { return id == 0 ? microbatches_ : done(lanes_[id].before); }

  double earliest_start(int id, int k, double now) const {
    const lane& what = space_.lanes[id];
    return std::max({now, ranks_[what.rank].free_at,
                     id == 0 ? 0 : lanes_[lanes_[id].before].ends[k] + what.delay_before});
  }

  void branch(double now) {
    if (++result_.steps > most_steps_) return;
    const double least = bound(now);
    if (!is_below(least, result_.value) || !is_new(now)) return;
    if (std::ranges::count(done_, static_cast<char>(microbatches_)) == lane_count()) {
      result_.orders = orders_;
      result_.value = least;
    }
    for (const candidate& next : candidates(now)) try_next(next);
  }

  std::vector<candidate> candidates(double now) const {
    std::vector<candidate> found;
    double filled_until = never;
    for (int id = lane_count() - 1; id >= 0; --id) {
      if (done(id) == arrived(id)) continue;
      const lane& what = space_.lanes[id];
      const double room = space_.capacities[what.rank] - ranks_[what.rank].memory;
      const double start = earliest_start(id, done(id), now);
      if (what.memory_needed <= room)
        found.push_back({start, id, what.kind});
      else if (what.kind == op_kind::backward_input &&
               space_.model.stages[what.stage].fused_surge <= room)
        found.push_back({start, id, op_kind::backward});
      // No plan gains by leaving idle the time in which an op that takes no memory could run.
      if (what.memory_needed == 0)
        filled_until = std::min(filled_until, start + std::max(what.cost, rounding_margin * start));
    }
    std::ranges::stable_sort(found, {}, &candidate::start);
    while (!found.empty() && found.back().start >= filled_until &&
           found.back().start > found.front().start)
      found.pop_back();
    return found;
  }

  void try_next(const candidate& next) {
    const lane& what = space_.lanes[next.id];
    const stage& own = space_.model.stages[what.stage];
    rank_state& rank = ranks_[what.rank];
    const auto count = [&](int step) {
      done_[next.id] = static_cast<char>(done(next.id) + step);
      if (next.kind != what.kind)
        done_[weight_of(what.stage)] = static_cast<char>(done(weight_of(what.stage)) + step);
      rank.memory += step * own.memory_change(next.kind);
    };
    const double was_free_at = rank.free_at;
    orders_[what.rank].push_back({next.kind, what.stage, done(next.id)});
    rank.free_at = lanes_[next.id].ends[done(next.id)] = next.start + own.cost(next.kind);
    count(1);
    branch(next.start);
    count(-1);
    rank.free_at = was_free_at;
    orders_[what.rank].pop_back();
  }

  double bound(double now) {
    for (int k = 0; k < microbatches_; ++k)
      for (int id = 0; id < lane_count(); ++id) {
        if (k < done(id)) continue;
        const lane& what = space_.lanes[id];
        std::vector<double>& ends = lanes_[id].ends;
        const double head = std::max({earliest_start(id, k, now), k > done(id) ? ends[k - 1] : 0,
                                      what.kind == op_kind::forward ? room_at(what, k) : 0});
        ends[k] = head + what.cost;
        ranks_[what.rank].open.push_back({head, what.cost, lanes_[id].tail});
      }
    double least = 0;
    for (std::size_t rank = 0; rank < ranks_.size(); ++rank)
      least = std::max({least, ranks_[rank].free_at - space_.time_origins[rank],
                        preemptive_end(ranks_[rank].open, ready_)});
    return least;
  }

  /// When enough backwards can have ended to make room for the forward of microbatch k, if each
  /// freed at once all that its forward took.
  double room_at(const lane& forward, int k) {
    double excess = -space_.capacities[forward.rank];
    releases_.clear();
    for (const int s : space_.model.stages_of_rank[forward.rank]) {
      const double held = space_.model.stages[s].held;
      const int entered = std::max(done(s), s <= forward.stage ? k + 1 : 0);
      excess += (entered - done(backward_of(s))) * held;
      for (int older = done(backward_of(s)); older < std::min(entered, k); ++older)
        releases_.emplace_back(lanes_[backward_of(s)].ends[older], held);
    }
    if (excess <= 0) return 0;
    std::ranges::sort(releases_);
    for (const auto& [time, size] : releases_) {
      excess -= size;
      if (excess <= 0) return time;
    }
    return never;
  }

  /// False where an earlier partial plan dominates this one.
  bool is_new(double now) {
    times_.clear();
    for (const rank_state& rank : ranks_) times_.push_back(rank.free_at);
    times_.push_back(now);
    for (int id = 1; id < space_.path_length; ++id)
      for (int k = done(id); k < arrived(id); ++k) times_.push_back(earliest_start(id, k, now));
    std::vector<double>& earlier = visited_[done_];  // All their times, one after another.
    for (auto first = earlier.begin(); first != earlier.end(); first += std::ssize(times_))
      if (std::equal(times_.begin(), times_.end(), first, std::greater_equal{})) return false;
    earlier.insert(earlier.end(), times_.begin(), times_.end());
    return true;
  }

  const search_space& space_;
  int microbatches_;
  std::vector<lane_state> lanes_;
  std::vector<rank_state> ranks_;
  std::string done_;  // A count for each lane, as a key that can be hashed.
  rank_orders orders_;
  std::unordered_map<std::string, std::vector<double>> visited_;
  std::int64_t most_steps_;
  branching_result result_;
  // Kept from step to step, to spare allocations.
  std::vector<open_op> ready_;
  std::vector<std::pair<double, double>> releases_;
  std::vector<double> times_;
};

}  // namespace

branching_result branch_and_bound(const search_space& space, double rival,
                                  std::int64_t most_steps) {
  return order_brancher(space, rival, most_steps).run();
}

}  // namespace twinfold::detail
