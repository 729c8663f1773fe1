#include "core/threads.hpp"

#include <pthread.h>
#include <tbb/parallel_for.h>
#include <tbb/parallel_pipeline.h>
#include <tbb/task_arena.h>
#include <tbb/task_group.h>

#include <exception>
#include <latch>
#include <map>
#include <thread>
#include <tuple>

#include "core/fork_guard.hpp"

namespace twinfold::detail {
namespace {

fork_guard workers;

}  // namespace

/// A oneTBB arena whose threads are our own, since oneTBB aborts where it cannot start one. They
/// wait in it for a task that never comes, and steal work meanwhile. So an arena never ends, and
/// pools hand theirs on.
class thread_pool::arena {
 public:
  static std::unique_ptr<arena> take(unsigned size) {
    const std::lock_guard lock(spares().mutex);
    if (auto spare = spares().by_size.extract(size)) return std::move(spare.mapped());
    return std::make_unique<arena>(size);
  }

  static void hand_on(std::unique_ptr<arena> spare) noexcept {
    const std::lock_guard lock(spares().mutex);
    arena* kept = spare.release();
    try {
      spares().by_size.emplace(kept->size_, nullptr)->second.reset(kept);
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): its threads just sleep on.
    }
  }

  explicit arena(unsigned size)
      : size_(size), slots_(static_cast<int>(size), size), all_have_joined_(size - 1) {
    slots_.initialize();
    start_more();
  }

  void execute(const std::function<void()>& work) {
    // All slots but one are the threads', and a second caller must not take theirs.
    if (callers_++ != 0) all_have_joined_.wait();
    const std::unique_ptr<arena, void (*)(arena*)> leaving(this,
                                                           [](arena* left) { --left->callers_; });
    // Isolated, so that a thread which waits here, perhaps with a lock, takes up no other call's
    // task.
    slots_.execute([&] { tbb::this_task_arena::isolate(work); });
  }

 private:
  struct spare_arenas {
    std::mutex mutex;
    std::multimap<unsigned, std::unique_ptr<arena>> by_size;
  };

  /// Never destroyed, so that it outlasts a user's static context.
  static spare_arenas& spares() {
    static auto& all = *new spare_arenas;
    return all;
  }

  /// Each thread starts two more. After one has failed to start, none is tried.
  void start_more() {
    constexpr std::size_t stack_size = 4 << 20;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, stack_size);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    for (int i = 0; i < 2 && ++started_ < size_; ++i) {
      if (pthread_t thread{}; pthread_create(&thread, &attributes, serve, this) == 0) continue;
      const unsigned tried = std::min(started_.exchange(size_), size_ - 1);
      all_have_joined_.count_down(size_ - tried);
    }
    pthread_attr_destroy(&attributes);
  }

  static void* serve(void* own) {
    auto& self = *static_cast<arena*>(own);
    // The runtime aborts if it has no memory for this state when the first exception needs it.
    [[maybe_unused]] const volatile int unwinding = std::uncaught_exceptions();
    self.start_more();
    bool has_joined = false;
    try {
      self.slots_.execute([&] {
        tbb::task_group group;
        const tbb::task_handle never_run = group.defer([] {});
        has_joined = true;
        self.all_have_joined_.count_down();
        group.wait();
      });
    } catch (const std::exception&) {
      if (!has_joined) self.all_have_joined_.count_down();
    }
    return nullptr;
  }

  unsigned size_;
  tbb::task_arena slots_;
  std::atomic<unsigned> started_ = 0;
  std::latch all_have_joined_;
  std::atomic<unsigned> callers_ = 0;
};

thread_pool::thread_pool(unsigned size) : size_(size) {}

thread_pool::~thread_pool() {
  if (!arena_) return;
  if (workers.may_use())
    arena::hand_on(std::move(arena_));
  else
    std::ignore = arena_.release();  // In a forked child, oneTBB's locks may be held for good.
}

bool thread_pool::runs_in_turn(std::size_t count) const {
  return count <= 1 || size_ == 1 || !workers.may_use();
}

void thread_pool::execute(const std::function<void()>& work) {
  std::call_once(started_, [this] { arena_ = arena::take(size_); });
  arena_->execute(work);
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

void thread_pool::with_helpers(const std::function<void()>& lead,
                               const std::function<void(std::size_t)>& help) {
  bool has_led = false;
  if (!runs_in_turn(size_))
    execute([&, caller = std::this_thread::get_id()] {
      // Where another caller is in the arena, oneTBB hands this to some other thread.
      if (std::this_thread::get_id() != caller) return;
      has_led = true;
      tbb::task_group helpers;
      std::exception_ptr failure;
      try {
        for (std::size_t i = 1; i < size_; ++i) helpers.run([&help, i] { help(i); });
      } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch): fewer helpers will do.
      }
      try {
        lead();
      } catch (...) {
        failure = std::current_exception();
      }
      helpers.wait();
      if (failure) std::rethrow_exception(failure);
    });
  if (!has_led) lead();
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
