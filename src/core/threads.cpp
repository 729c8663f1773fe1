#include "core/threads.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <map>
#include <optional>
#include <tuple>

#include "core/fork_guard.hpp"

namespace twinfold::detail {
namespace {

fork_guard workers;

/// oneTBB frees an arena only once a worker has visited it. While other programs keep the cores
/// busy, a pool for each call would so pile up arenas; instead, pools hand theirs on.
class spare_arenas {
 public:
  /// Never destroyed, so that it outlasts a user's static context.
  static spare_arenas& all() {
    static auto& spares = *new spare_arenas;
    return spares;
  }

  std::unique_ptr<tbb::task_arena> take(unsigned size) {
    const std::lock_guard lock(mutex_);
    if (auto spare = by_size_.extract(size)) return std::move(spare.mapped());
    return std::make_unique<tbb::task_arena>(static_cast<int>(size));
  }

  void put(unsigned size, std::unique_ptr<tbb::task_arena> arena) {
    const std::lock_guard lock(mutex_);
    by_size_.emplace(size, std::move(arena));
  }

 private:
  std::mutex mutex_;
  std::multimap<unsigned, std::unique_ptr<tbb::task_arena>> by_size_;
};

}  // namespace

struct thread_pool::arena {
  explicit arena(unsigned size) : threads(spare_arenas::all().take(size)) {
    // The limit is process-wide, so touch it only to get more threads than there are cores.
    if (static_cast<int>(size) > tbb::info::default_concurrency())
      raised_limit.emplace(tbb::global_control::max_allowed_parallelism, size);
  }

  std::optional<tbb::global_control> raised_limit;
  std::unique_ptr<tbb::task_arena> threads;
};

thread_pool::thread_pool(unsigned size) : size_(size) {}

thread_pool::~thread_pool() {
  if (!arena_) return;
  if (workers.may_use())
    spare_arenas::all().put(size_, std::move(arena_->threads));
  else
    std::ignore = arena_.release();  // In a forked child, oneTBB's locks may be held for good.
}

bool thread_pool::runs_in_turn(std::size_t count) const {
  return count <= 1 || size_ == 1 || !workers.may_use();
}

void thread_pool::execute(const std::function<void()>& work) {
  std::call_once(started_, [this] { arena_ = std::make_unique<arena>(size_); });
  // Isolated, so that a thread which waits here, perhaps with a lock, takes up no other call's
  // task.
  arena_->threads->execute([&] { tbb::this_task_arena::isolate(work); });
}

void thread_pool::for_each(std::size_t count, const std::function<void(std::size_t)>& task) {
  const auto run = [&task](std::size_t i) {
    interruption_scope::poll();
    task(i);
  };
  if (runs_in_turn(count)) {
    for (std::size_t i = 0; i < count; ++i) run(i);
    return;
  }
  execute([&] { tbb::parallel_for(std::size_t{0}, count, run, tbb::simple_partitioner()); });
}

void thread_pool::for_each_in_order(std::size_t count,
                                    const std::function<void(std::size_t, std::size_t)>& prepare,
                                    const std::function<void(std::size_t)>& finish) {
  if (runs_in_turn(count)) {
    for (std::size_t i = 0; i < count; ++i) {
      interruption_scope::poll();
      prepare(i, 0);
      finish(i);
    }
    return;
  }
  std::size_t next = 0;
  const auto hand_out = [&](tbb::flow_control& control) {
    if (next == count) control.stop();
    return next++;
  };
  const auto prepare_and_pass_on = [&](std::size_t i) {
    interruption_scope::poll();
    prepare(i, static_cast<std::size_t>(tbb::this_task_arena::current_thread_index()));
    return i;
  };
  execute([&] {
    using tbb::filter_mode;
    tbb::parallel_pipeline(
        window(),
        tbb::make_filter<void, std::size_t>(filter_mode::serial_in_order, hand_out) &
            tbb::make_filter<std::size_t, std::size_t>(filter_mode::parallel, prepare_and_pass_on) &
            tbb::make_filter<std::size_t, void>(filter_mode::serial_in_order, finish));
  });
}

}  // namespace twinfold::detail
