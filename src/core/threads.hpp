// The one door to oneTBB.
#pragma once
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <functional>
#include <future>
#include <memory>
#include <mutex>

#include "core/interruption.hpp"

namespace twinfold::detail {

/// For std::async: on a thread of its own or, where none can start, once its result is asked for.
inline constexpr std::launch beside_or_in_turn = std::launch::async | std::launch::deferred;

/// Threads start with the first call that has work for more than one, and it goes on without those
/// that cannot. An exception from a task
/// stops those not yet begun and comes out of the call. In a child that was forked after any had
/// started, all tasks run on the calling thread.
class thread_pool {
 public:
  explicit thread_pool(unsigned size);
  ~thread_pool();

  unsigned size() const { return size_; }

  /// Calls task(0) ... task(count - 1). They may run in turn, so none may wait for one not begun.
  void for_each(std::size_t count, const std::function<void(std::size_t)>& task);

  /// Calls `lead` on this thread, and meanwhile help(worker index from 1) on those that are free,
  /// if any. `help` does not throw, and must return once `lead` has ended, however that was.
  void with_helpers(const std::function<void()>& lead,
                    const std::function<void(std::size_t)>& help);

  /// The most tasks that `for_each_in_order` has between their two steps.
  std::size_t window() const { return size_ == 1 ? 1 : std::size_t{2} * size_; }

  /// Calls prepare(i, worker_index) in parallel, and finish(i) after each, one at a time and in
  /// order. No two unfinished tasks have the same `i % window()`, so that can pick a buffer for
  /// results. A worker index is below `size()` and stays with one thread, so it can pick one for
  /// scratch work.
  void for_each_in_order(std::size_t count,
                         const std::function<void(std::size_t, std::size_t)>& prepare,
                         const std::function<void(std::size_t)>& finish);

 private:
  class arena;
  bool runs_in_turn(std::size_t count) const;
  void execute(const std::function<void()>& work);

  unsigned size_;
  std::once_flag started_;
  std::unique_ptr<arena> arena_;
};

/// Shares the tasks 0 ... `count` - 1 among threads that each keep a state. `make_worker(worker
/// index)` gives a thread the function that it calls with its tasks. A worker index is below
/// `workers`.
void share_tasks(std::size_t count, std::size_t workers, thread_pool& threads, auto&& make_worker) {
  std::atomic<std::size_t> next = 0;
  threads.for_each(std::min(count, workers), [&](std::size_t worker_index) {
    auto work = make_worker(worker_index);
    try {
      for (std::size_t task = next++; task < count; task = next++) {
        interruption_scope::poll();
        work(task);
      }
    } catch (...) {
      next = count;
      throw;
    }
  });
}

void share_tasks(std::size_t count, thread_pool& threads, auto&& make_worker) {
  share_tasks(count, threads.size(), threads, make_worker);
}

}  // namespace twinfold::detail
