#pragma once
#include <atomic>
#include <functional>
#include <memory>

#include "cluster/lockstep.hpp"
#include "core/context_state.hpp"
#include "twinfold/cluster/communicator.hpp"
#include "twinfold/core/statistics.hpp"

namespace twinfold::detail {

/// The bytes that some threads have moved, and the time that took them.
struct traffic {
  std::atomic<std::uint64_t> bytes = 0;
  std::atomic<double> seconds = 0;
};

/// What the stages of one run work with. Copies share it.
///
/// A stage that takes a scope is collective: all ranks come to it, and all throw if one does.
class run_scope {
 public:
  explicit run_scope(const context& ctx);

  const context& ctx() const;
  context_state& state() const { return context_state::of(ctx()); }
  thread_pool& threads() const;
  memory_budget& budget() const { return state().budget(); }
  communicator& ranks() const { return *ranks_; }
  bool is_alone() const { return ranks_->size() == 1; }

  /// Returns what `work` does, which is a whole call of the library. Whatever it throws on one
  /// rank, and wherever, fails it on all.
  auto together(auto&& work) const { return in_step().together(work); }

  /// The same run, for stages that this rank goes through by itself.
  run_scope alone() const;

  /// Where any rank's entry is long, leaves later stages fewer threads and less held memory, so
  /// that each thread has room for its copies of one.
  void make_room_for_entry(std::size_t bytes) const;

  /// This rank's, until `conclude`.
  statistics& stats() const;
  traffic& spilled() const;

  /// Runs work that uses no other rank. It may end early once its argument is true, which says that
  /// another rank has failed.
  void work_apart(const std::function<void(const std::atomic<bool>&)>& work) const;

  /// `share_tasks` as such work.
  void share(std::size_t count, auto&& make_worker) const {
    work_apart([&](const std::atomic<bool>& is_stopped) {
      share_tasks(count, threads(), [&](std::size_t worker_index) {
        return [&is_stopped, work = make_worker(worker_index)](std::size_t task) mutable {
          if (!is_stopped) work(task);
        };
      });
    });
  }

  /// Adds the phases of all ranks to `total`, and after them the traffic since the last call.
  void add_phases(std::vector<phase_statistics> own, statistics& total) const;
  /// `stats()` of all ranks.
  statistics conclude() const;

 private:
  struct shared;

  lockstep& in_step() const;

  std::shared_ptr<shared> shared_;
  communicator* ranks_;
};

}  // namespace twinfold::detail
