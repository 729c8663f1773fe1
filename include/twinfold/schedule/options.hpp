#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "twinfold/schedule/layers.hpp"

namespace twinfold {

/// Which stages rank r of p holds.
enum class placement {
  any,       ///< Whichever gives the better plan.
  straight,  ///< Stage r.
  v,         ///< Stages r and 2p-1-r.
  looped,    ///< Stages r, p+r, 2p+r and so on.
  zigzag,    ///< Stages r, 2p-1-r, 2p+r and so on: up the ranks, and back down.
};

/// Which stages drop their activations after the forward, and run it again in the backward.
enum class recompute_mode { automatic, none, all };

enum class backward_mode {
  split,  ///< The input gradient and the weight gradient may be two ops.
  fused,  ///< They are always one.
};

/// A training framework, which may run only some plans. PyTorch, and torchtitan with it, leaves all
/// the work of the first stage's split backward to the weight gradient.
enum class plan_trainer { any, torchtitan, megatron, pytorch };

enum class plan_objective {
  makespan,  ///< The last end of all.
  span,      ///< The longest time from a rank's first start to its last end.
};

/// The options of `twinfold plan`, by the same names. Times are in any one unit.
///
/// `check_plan` takes what is left unset from the file, where the file has it.
struct plan_options {
  int ranks = 0;
  int microbatches = 0;

  /// One value is for a rank and a microbatch, and the rank's stages share it equally. More give
  /// each stage its own: `ranks` values mean a straight placement, and twice as many a V. None
  /// is 1.
  std::vector<double> forward = {};
  std::vector<double> backward_input = {};
  std::vector<double> backward_weight = {};
  /// The delay of each step from one rank to another, which occupies neither. Unset is 0.
  std::optional<double> comm = {};

  /// The part of a forward's memory, from 0 to 1, that stays from the input gradient to the weight
  /// gradient. Unset is 1.
  std::optional<double> kept_for_weight = {};
  /// The memory of a rank, in microbatches. Unset is `ranks` for the search, and else no limit.
  std::optional<double> max_activations = {};

  /// "auto" to search, or one of `named_schedules()`.
  std::string schedule = "auto";
  twinfold::placement placement = placement::any;
  /// What the search lowers, and what the lower bound is of. Unset is the makespan.
  std::optional<plan_objective> minimize = {};
  /// Scales the search's fixed amount of work. 0 takes the first good plan.
  double effort = 1;

  /// In place of `comm`, the delay between each rank and the next. One more value is for the link
  /// from the last rank to the first, which is otherwise taken to be the slowest.
  std::vector<double> link_comm = {};
  /// The time of a forward and a whole backward that run together, for a rank and a microbatch.
  /// Unset runs them in turn.
  std::optional<double> overlapped = {};
  /// With 0, the search tries 1 to 4 where `layers` or `backward` is set, and else 1 and 2.
  int stages_per_rank = 0;
  /// Unset is split.
  std::optional<backward_mode> backward = {};

  /// The model, in order. It takes the place of the three costs, `kept_for_weight` and
  /// `max_activations`. The options below need it.
  std::vector<layer_kind> layers = {};
  /// Of each rank, in bytes. Unset is no limit.
  std::optional<std::uint64_t> memory = {};
  /// The number of layers in each stage. None leaves it to the search.
  std::vector<int> cut = {};
  recompute_mode recompute = recompute_mode::automatic;
  /// In place of `recompute`, whether each stage is recomputed.
  std::vector<bool> recompute_by_stage = {};
  /// Keeps the search to the plans that it can run, and counts their ops as it runs them.
  plan_trainer trainer = plan_trainer::any;
};

/// The schedules that `plan_options::schedule` can name, such as "1f1b" and "zb-v".
std::vector<std::string> named_schedules();

}  // namespace twinfold
