#pragma once
#include <optional>
#include <string>
#include <vector>

namespace twinfold {

/// Which stages rank r of p holds.
enum class placement {
  any,       ///< Whichever gives the better plan.
  straight,  ///< Stage r.
  v,         ///< Stages r and 2p-1-r.
};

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
};

/// The schedules that `plan_options::schedule` can name, such as "1f1b" and "zb-v".
std::vector<std::string> named_schedules();

}  // namespace twinfold
