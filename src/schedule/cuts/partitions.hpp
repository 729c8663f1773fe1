// The partitions of a model that its options leave open, and ways to go through them.
#pragma once
#include <functional>
#include <vector>

#include "core/context_state.hpp"
#include "schedule/model/layer_stack.hpp"
#include "schedule/search/random.hpp"

namespace twinfold::detail {

/// Lower is better. It may be any number from 0.
using partition_cost = std::function<double(const partition&)>;

struct costed_partition {
  partition parts;
  double cost = never;
};

/// By rank, the memory that any plan needs, with whole backwards or with split ones.
std::vector<double> least_peaks(pipeline model, bool fuses);

class partition_range {
 public:
  partition_range(const layer_stack& stack, context_state& context);

  const layer_stack& stack() const { return stack_; }
  const plan_options& options() const { return stack_.options(); }
  context_state& context() const { return context_; }

  bool is_cut_free() const { return options().cut.empty(); }
  bool is_recompute_free() const { return is_recompute_free_; }
  bool recomputes_by_stage() const {
    return is_recompute_free_ && !builds_model(options().trainer);
  }

  /// With `cut` unless the options fix one, and recomputing only what they ask for.
  partition with_cut(stage_layout layout, const std::vector<int>& cut) const;

  /// Stages with equal numbers of layers: counting all, and leaving out the first and the last.
  std::vector<partition> even_partitions(stage_layout layout) const;
  /// The slowest stage is as fast as any cut can make it.
  partition balanced_partition(stage_layout layout) const;
  /// The same for the memory of one microbatch and the weights, recomputing wherever that helps.
  partition lean_partition(stage_layout layout) const;

  double count(stage_layout layout) const;
  void for_each(stage_layout layout, const std::function<void(const partition&)>& visit) const;

  /// Moves a layer to another stage, or changes what is recomputed.
  void perturb(partition& parts, random_numbers& random) const;

  /// Threshold accepting: a step may raise the cost by `tolerance`, as a part, which falls to 0.
  costed_partition improve(partition start, const partition_cost& cost, int steps, double tolerance,
                           random_numbers& random) const;

 private:
  int stages_of(stage_layout layout) const { return layout.stages_per_rank * options().ranks; }

  const layer_stack& stack_;
  context_state& context_;
  bool is_recompute_free_;
};

}  // namespace twinfold::detail
