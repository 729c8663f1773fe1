// Timing a whole plan for each swap would allow few swaps. Instead a sweep walks the plan in the
// order of time, and tries a swap only at its front. Behind the front it has just worked out the
// longest path from the start to each op. Ahead of it, the longest paths to the end are still right
// from the sweep before, which ran the other way. So the longest path through a swapped pair takes
// constant time, and one sweep tries as many swaps as there are ops.
//
// Plans are full of paths that tie, and shortening one of two longest paths gains nothing by
// itself. Paths are therefore joined by a smooth maximum, which sharpens as the temperature falls.
// The exact length is carried beside it.
#include "schedule/search/annealer.hpp"

#include <algorithm>
#include <cmath>
#include <limits>

namespace twinfold::detail {
namespace {

constexpr std::uint32_t from_nothing = 0;  // Always reached.
constexpr std::uint32_t to_nothing = 1;
constexpr std::uint32_t from_stop = 2;  // Never reached.
constexpr std::uint32_t first_real_link = 3;

// Both in temperatures. A swap needs both ops' links reached, which a rank that lags sees more of.
constexpr double longest_lag = 6;
// Without this every harmless swap would be taken, and sweeps could go round in a circle.
constexpr double reluctance = 0.5;

/// The maximum, raised by up to width/4 where the two are within `width` of each other.
class smooth_max {
 public:
  explicit smooth_max(double width)
      : width_(width), scale_(width >= std::numeric_limits<double>::min() ? 0.25 / width : 0) {}

  double operator()(double a, double b) const {
    const double overlap = width_ - std::min(width_, std::abs(a - b));
    return std::max(a, b) + overlap * scale_ * overlap;
  }

 private:
  double width_;
  double scale_;
};

}  // namespace

template <bool Forwards>
class annealer::pass {
 public:
  pass(annealer& state, const heat& level)
      : state_(state),
        lanes_(state.space_.lanes.data()),
        behind_(state.link_reach_[in].data()),
        ahead_(state.link_reach_[out].data()),
        exact_(state.exact_link_reach_.data()),
        temperature_(level.temperature),
        join_(level.smoothing) {}

  /// Returns the objective.
  double run(bool may_swap) {
    // Time runs from the latest origin, so that none is negative in the queue.
    const std::vector<double>& origins = state_.space_.time_origins;
    const double shift = origins.back();
    exact_[Forwards ? from_nothing : to_nothing] = 0;
    for (int rank = 0; rank < std::ssize(origins); ++rank) {
      node* const front = &state_.nodes_[rank * (state_.row_length_ + 2)];
      node* const back = front + state_.row_length_ + 1;
      back->reach = shift - origins[rank];
      node* const stop = Forwards ? front : back;
      state_.cursors_[rank] = {stop + step, stop->reach, stop->reach,
                               state_.space_.capacities[rank],
                               temperature_ * state_.random_.uniform(0, longest_lag)};
      requeue(rank);
    }
    while (!state_.queue_.empty()) {
      const int rank = state_.queue_.first();
      cursor& at = state_.cursors_[rank];
      if (may_swap) try_swap(at);
      const lane& passed = advance(at);
      requeue(rank);
      requeue(Forwards ? passed.rank_after : passed.rank_before);
    }
    double longest = 0;
    for (const cursor& at : state_.cursors_)
      longest = std::max(longest, at.exact_reach + at.next->reach);
    return longest - shift;
  }

 private:
  static constexpr int step = Forwards ? 1 : -1;
  static constexpr int in = Forwards ? 0 : 1;
  static constexpr int out = 1 - in;

  void requeue(int rank) {
    const cursor& at = state_.cursors_[rank];
    state_.queue_.set(rank, std::max(at.reach, behind_[at.next->links[in]]) + at.lag);
  }

  static bool has_room_to_swap(const cursor& at, const lane& first, const lane& second) {
    // In the order of time once swapped, which a backward sweep meets from the end.
    const lane& earlier = Forwards ? second : first;
    const lane& later = Forwards ? first : second;
    const double room = at.room + (Forwards ? 0 : first.memory_change + second.memory_change);
    return std::max(earlier.memory_needed, earlier.memory_change + later.memory_needed) <= room;
  }

  void try_swap(const cursor& at) {
    node& first = at.next[0];
    node& second = at.next[step];
    // An op whose link is reached does not depend on `first`, so no swap makes a deadlock.
    if (behind_[second.links[in]] == never || first.lane == second.lane ||
        first.activation == second.activation ||
        !has_room_to_swap(at, lanes_[first.lane], lanes_[second.lane]))
      return;
    const double rest = at.next[2 * step].reach;
    const auto longest_through = [&](const node& a, const node& b) {
      const double a_end = join_(at.reach, behind_[a.links[in]]) + lanes_[a.lane].cost;
      const double b_end = join_(a_end, behind_[b.links[in]]) + lanes_[b.lane].cost;
      return join_(a_end + ahead_[a.links[out]], b_end + join_(ahead_[b.links[out]], rest));
    };
    if (longest_through(second, first) - longest_through(first, second) <=
        temperature_ * (state_.random_.exponential() - reluctance))
      std::swap(first, second);
  }

  const lane& advance(cursor& at) {
    node& op = *at.next;
    const lane& what = lanes_[op.lane];
    const double delay = Forwards ? what.delay_after : what.delay_before;
    op.reach = at.reach = join_(at.reach, behind_[op.links[in]]) + what.cost;
    at.exact_reach = std::max(at.exact_reach, exact_[op.links[in]]) + what.cost;
    at.room -= step * what.memory_change;
    at.next += step;
    behind_[op.links[out]] = at.reach + delay;
    exact_[op.links[out]] = at.exact_reach + delay;
    ahead_[op.links[in]] = never;
    return what;
  }

  annealer& state_;
  const lane* lanes_;
  double* behind_;
  double* ahead_;
  double* exact_;
  double temperature_;
  smooth_max join_;
};

annealer::annealer(const search_space& space, const lane_orders& start, random_numbers& random)
    : space_(space),
      row_length_(start[0].size()),
      exact_link_reach_(first_real_link + space.path_length * space.model.microbatches),
      cursors_(start.size()),
      queue_(space.model.ranks()),
      random_(random) {
  const node stop{{from_stop, from_stop}, 0, 0, 0};
  const std::uint32_t path_length = space.path_length;
  std::vector<std::uint32_t> done(space.lanes.size());
  nodes_.reserve(start.size() * (row_length_ + 2));
  for (const std::vector<lane_id>& order : start) {
    nodes_.push_back(stop);
    for (const lane_id id : order) {
      const std::uint32_t path = done[id]++ * path_length;
      const std::uint32_t link = first_real_link + path + id;
      // A W needs no link: its B is on the same rank, and the two are never swapped.
      nodes_.push_back({{id == 0 || id >= path_length ? from_nothing : link,
                         id + 1U >= path_length ? to_nothing : link + 1},
                        path + space.lanes[id].stage,
                        id,
                        0});
    }
    nodes_.push_back(stop);
  }
  for (std::vector<double>& reach : link_reach_) reach.assign(exact_link_reach_.size(), never);
  link_reach_[0][from_nothing] = link_reach_[1][to_nothing] = -never;
  value_ = pass<true>(*this, {}).run(/*may_swap=*/false);
}

void annealer::sweep(const heat& level) {
  value_ = goes_forwards_ ? pass<true>(*this, level).run(/*may_swap=*/true)
                          : pass<false>(*this, level).run(/*may_swap=*/true);
  goes_forwards_ = !goes_forwards_;
}

lane_orders annealer::orders() const {
  lane_orders all(cursors_.size(), std::vector<lane_id>(row_length_));
  for (std::size_t rank = 0; rank < all.size(); ++rank)
    for (std::size_t i = 0; i < row_length_; ++i)
      all[rank][i] = nodes_[rank * (row_length_ + 2) + 1 + i].lane;
  return all;
}

}  // namespace twinfold::detail
