#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "core/context_state.hpp"
#include "schedule/model/lanes.hpp"

namespace twinfold::detail {

/// The ops that a unit of effort visits.
inline constexpr double visits_per_effort = 12e6;

/// A plan, and the space that it is for.
struct entrant {
  const search_space* space = nullptr;
  draft plan = {};
};

/// Keeps the best plan so far, and spends effort on bettering it.
///
/// Work is counted in ops visited, and each task has a seed of its own, so neither the clock nor
/// the threads have a say in the result.
class tournament_host {
 public:
  tournament_host(std::span<const search_space> spaces, context_state& context);

  const entrant& best() const { return best_; }

  /// Whether its bound leaves room for a better plan.
  bool is_open(const search_space& space) const { return is_below(space.bound, best_.plan.value); }

  /// Adds a plan that every tournament can start from.
  void enter(entrant first);

  /// Successive halving over the first plans, until at most `kept` spaces go on.
  void qualify(double effort, std::size_t kept);

  /// Any effort above 0 pays for a few sweeps over the best plan.
  void spend(double effort);

 private:
  void note(const entrant& each);
  void polish();
  std::vector<const search_space*> open_spaces() const;
  std::vector<entrant> draw_field(std::size_t count) const;
  void hold_tournament(double effort);
  void hold_round(std::vector<entrant>& field, int sweeps);

  std::vector<const search_space*> spaces_;
  double lowest_bound_ = never;
  context_state& context_;
  std::vector<entrant> firsts_;
  entrant best_;
  std::uint64_t tasks_begun_ = 0;
  // For the progress bar, in units of effort.
  double effort_ = 0;
  double spent_ = 0;
  double effort_of_round_ = 0;
};

}  // namespace twinfold::detail
