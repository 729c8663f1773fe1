// The model that every schedule is made for, timed in and bounded by.
#pragma once
#include <algorithm>
#include <limits>
#include <optional>
#include <vector>

#include "twinfold/schedule/op.hpp"
#include "twinfold/schedule/options.hpp"

namespace twinfold::detail {

inline constexpr double never = std::numeric_limits<double>::infinity();

/// Sums of the same costs in another order differ in their last bits, and must count as equal.
inline constexpr double rounding_margin = 1e-9;
inline bool at_most(double value, double limit) { return value <= limit * (1 + rounding_margin); }
inline bool is_below(double value, double limit) { return !at_most(limit, value); }

/// Each rank's ops, in the order that it runs them.
using rank_orders = std::vector<std::vector<plan_op>>;

struct op_orders {
  rank_orders orders;
  /// For each rank that has any, the ascending places of the ops that run together with the next.
  std::vector<std::vector<std::size_t>> overlaps = {};

  bool overlaps_next(std::size_t rank, std::size_t place) const {
    return rank < overlaps.size() && std::ranges::binary_search(overlaps[rank], place);
  }
  /// Pairs the last two ops of `rank`.
  void overlap_last_two(std::size_t rank) {
    overlaps.resize(std::max(overlaps.size(), rank + 1));
    overlaps[rank].push_back(orders[rank].size() - 2);
  }
};

/// A microbatch passes every rank `stages_per_rank` times, always upwards or up and down in turn.
struct stage_layout {
  int stages_per_rank = 1;
  bool zigzags = false;  ///< False with one stage a rank.

  friend bool operator==(const stage_layout&, const stage_layout&) = default;
};

inline constexpr stage_layout straight_layout{1, false};
inline constexpr stage_layout v_layout{2, true};
inline constexpr stage_layout interleaved_layout{2, false};

inline bool fuses_backwards(const plan_options& options) {
  return options.backward == backward_mode::fused || options.trainer == plan_trainer::megatron;
}

/// The rank of each stage.
std::vector<int> stage_ranks(stage_layout layout, int ranks);

/// Memory is for one microbatch, in bytes, or else in units of what the stage's forward takes.
struct stage {
  int rank = 0;
  double forward = 0;
  double backward_input = 0;  ///< With the forward again, where the stage is recomputed.
  double backward_weight = 0;
  double delay_after = 0;  ///< To the next stage, and back from it.

  double held = 1;  ///< From F to B.
  double kept = 1;  ///< From B to W.
  /// What B, or a whole backward, needs on top of `held` while it runs.
  double split_surge = 0;
  double fused_surge = 0;

  double cost(op_kind kind) const {
    switch (kind) {
      case op_kind::forward: return forward;
      case op_kind::backward_input: return backward_input;
      case op_kind::backward_weight: return backward_weight;
      case op_kind::backward: break;
    }
    return backward_input + backward_weight;
  }

  /// The free memory that an op needs in order to start.
  double memory_needed(op_kind kind) const {
    switch (kind) {
      case op_kind::forward: return held;
      case op_kind::backward_input: return split_surge;
      case op_kind::backward_weight: return 0;
      case op_kind::backward: break;
    }
    return fused_surge;
  }

  /// What it has added to its rank's memory once it has ended.
  double memory_change(op_kind kind) const {
    switch (kind) {
      case op_kind::forward: return held;
      case op_kind::backward_input: return kept - held;
      case op_kind::backward_weight: return -kept;
      case op_kind::backward: break;
    }
    return -held;
  }
};

/// Its unit of memory, for limits and peaks, is the byte with layers, and else the microbatch.
struct pipeline {
  /// `options` have been through `settled`, and their cost lists suit the number of stages. With
  /// layers, the stages are empty until a `layer_stack` fills them.
  pipeline(const plan_options& options, const std::vector<int>& holders);

  int ranks() const { return static_cast<int>(stages_of_rank.size()); }
  int stage_count() const { return static_cast<int>(stages.size()); }
  std::size_t op_count() const { return (fuses ? 2 : 3) * stages.size() * microbatches; }
  /// The op that sends a gradient to the stage before.
  op_kind backward_kind() const { return fuses ? op_kind::backward : op_kind::backward_input; }

  std::vector<int> rank_of_stage() const;
  bool has_layout(stage_layout layout) const {
    return rank_of_stage() == stage_ranks(layout, ranks());
  }
  /// Nothing for a placement that is neither looped nor zigzag.
  std::optional<stage_layout> layout() const;

  double comm_after(int earlier) const { return stages[earlier].delay_after; }

  /// What `rank` spends on one microbatch.
  double work(int rank) const;

  /// When each rank can first start.
  std::vector<double> first_starts() const;

  /// What one microbatch holds on all the stages of `rank`.
  double held_by_microbatch(int rank) const;
  /// The peak of one microbatch alone on `rank`. Any plan needs that much capacity.
  double least_capacity(int rank) const;
  /// What `limit` leaves `rank` for its stages' microbatches, with the margin for rounding. It is
  /// never much more than all of them could take.
  double capacity(int rank, double limit) const;
  bool fits(double peak, double limit) const {
    return counts_bytes ? peak <= limit : at_most(peak, limit);
  }

  /// Whether B and then W at once never need more memory than a whole backward.
  bool splits_freely() const;

  int microbatches;
  bool counts_bytes;
  /// Whether plans are sought and bounded with whole backwards alone.
  bool fuses;
  /// What overlapping makes of the time of a forward and a backward.
  std::optional<double> overlap_ratio;
  std::vector<stage> stages;
  std::vector<std::vector<int>> stages_of_rank;  ///< Ascending.
  std::vector<double> fixed_memory;              ///< By rank: weights and workspace.
};

/// Follows a rank's memory along its order, in the model's unit.
class memory_gauge {
 public:
  memory_gauge(const pipeline& model, int rank)
      : model_(model),
        fixed_(model.fixed_memory[rank]),
        kept_unit_(model.counts_bytes ? 1 : model.stages[0].kept),
        unit_(model.counts_bytes ? 1 : model.held_by_microbatch(rank)) {}

  struct levels {
    double during;
    double after;
  };

  /// An op takes its memory when it starts, and frees it when it ends.
  levels step(const plan_op& op) {
    const stage& own = model_.stages[op.stage];
    const double kept = model_.counts_bytes ? own.kept : 1;
    const double during = level(held_ + own.memory_needed(op.kind));
    if (op.kind != op_kind::backward_weight)
      held_ += op.kind == op_kind::forward ? own.held : -own.held;
    if (op.kind == op_kind::backward_input) kept_ += kept;
    if (op.kind == op_kind::backward_weight) kept_ -= kept;
    return {during, level(held_)};
  }

  double level() const { return level(held_); }

 private:
  double level(double held) const { return fixed_ + (held + kept_unit_ * kept_) / unit_; }

  const pipeline& model_;
  double fixed_;
  double kept_unit_;
  double unit_;
  double held_ = 0;  // Both are whole numbers, so that no rounding builds up.
  double kept_ = 0;
};

}  // namespace twinfold::detail
