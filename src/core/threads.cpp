#include "core/threads.hpp"

#include <tbb/global_control.h>
#include <tbb/info.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>

#include <optional>
#include <tuple>

#include "core/fork_guard.hpp"

namespace twinfold::detail {
namespace {

fork_guard workers;

}  // namespace

struct thread_pool::arena {
  explicit arena(unsigned size) : threads(static_cast<int>(size)) {
    // The limit is process-wide, so touch it only to get more threads than there are cores.
    if (static_cast<int>(size) > tbb::info::default_concurrency())
      raised_limit.emplace(tbb::global_control::max_allowed_parallelism, size);
  }

  std::optional<tbb::global_control> raised_limit;
  tbb::task_arena threads;
};

thread_pool::thread_pool(unsigned size) : size_(size) {}

thread_pool::~thread_pool() {
  if (arena_ && !workers.may_use()) std::ignore = arena_.release();  // That would take their locks.
}

bool thread_pool::runs_in_turn(std::size_t count) const {
  return count <= 1 || size_ == 1 || !workers.may_use();
}

void thread_pool::execute(const std::function<void()>& work) {
  std::call_once(started_, [this] { arena_ = std::make_unique<arena>(size_); });
  // Isolated, so that a thread which waits here, perhaps with a lock, takes up no other call's
  // task.
  arena_->threads.execute([&] { tbb::this_task_arena::isolate(work); });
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
