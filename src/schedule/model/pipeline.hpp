// The model that every schedule is made for, timed in and bounded by.
#pragma once
#include <array>
#include <limits>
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

enum class stage_layout {
  straight,
  v,
  looped,  ///< Stages r and p+r.
};

inline constexpr std::array all_layouts = {stage_layout::straight, stage_layout::v,
                                           stage_layout::looped};

/// The rank of each stage.
std::vector<int> stage_ranks(stage_layout layout, int ranks);

struct stage {
  int rank = 0;
  double forward = 0;
  double backward_input = 0;
  double backward_weight = 0;

  double cost(op_kind kind) const {
    switch (kind) {
      case op_kind::forward: return forward;
      case op_kind::backward_input: return backward_input;
      case op_kind::backward_weight: return backward_weight;
      case op_kind::backward: break;
    }
    return backward_input + backward_weight;
  }
};

struct pipeline {
  /// `options` have been through `settled`, and their cost lists suit the number of stages.
  pipeline(const plan_options& options, const std::vector<int>& holders);

  int ranks() const { return static_cast<int>(stages_of_rank.size()); }
  int stage_count() const { return static_cast<int>(stages.size()); }
  /// With B and W apart.
  std::size_t op_count() const { return 3 * stages.size() * microbatches; }

  std::vector<int> rank_of_stage() const;
  bool has_layout(stage_layout layout) const {
    return rank_of_stage() == stage_ranks(layout, ranks());
  }

  /// The delay between a stage and the next, either way.
  double comm_after(int earlier) const {
    return earlier + 1 < stage_count() && stages[earlier].rank != stages[earlier + 1].rank ? comm
                                                                                           : 0;
  }

  /// What `rank` spends on one microbatch.
  double work(int rank) const;

  /// When each rank can first start.
  std::vector<double> first_starts() const;

  /// How many forwards of its stages `rank` can hold, with the margin for rounding.
  double capacity(int rank, double max_activations) const;

  /// What an op adds to its rank's memory, where a stage's forward adds 1.
  double memory_change(op_kind kind) const;

  int microbatches;
  double comm;
  double kept_for_weight;
  std::vector<stage> stages;
  std::vector<std::vector<int>> stages_of_rank;  ///< Ascending.
};

/// Follows a rank's memory along its order.
class memory_gauge {
 public:
  memory_gauge(const pipeline& model, int rank)
      : kept_(model.kept_for_weight),
        stages_(static_cast<double>(model.stages_of_rank[rank].size())) {}

  /// In microbatches. A forward takes its memory when it starts, and the rest free it when they
  /// end.
  double after(const plan_op& op) {
    whole_ += op.kind == op_kind::forward ? 1 : op.kind == op_kind::backward_weight ? 0 : -1;
    shrunk_ += op.kind == op_kind::backward_input    ? 1
               : op.kind == op_kind::backward_weight ? -1
                                                     : 0;
    return (whole_ + kept_ * shrunk_) / stages_;
  }

 private:
  double kept_;
  double stages_;
  int whole_ = 0;  // Counted apart, so that no rounding builds up.
  int shrunk_ = 0;
};

}  // namespace twinfold::detail
