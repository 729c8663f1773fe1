#include "trees/train/cpu/team.hpp"

#include <chrono>
#include <memory>
#include <thread>
#include <utility>

namespace twinfold::trees {
namespace {

thread_local team* led_team = nullptr;

/// Spins, and after a while leaves the core to whoever it may be waiting for.
void wait_until(auto&& is_over) {
  constexpr unsigned busy_turns = 2000;
  constexpr unsigned polite_turns = 4000;
  for (unsigned turn = 0; !is_over(); turn = std::min(turn + 1, polite_turns)) {
    if (turn == polite_turns)
      std::this_thread::sleep_for(std::chrono::microseconds(50));
    else if (turn >= busy_turns)
      std::this_thread::yield();
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

}  // namespace

team* team::of(const detail::thread_pool& pool) {
  return led_team != nullptr && led_team->pool_ == &pool ? led_team : nullptr;
}

void team::hold(detail::thread_pool& pool, const std::function<void()>& work) {
  team members;
  members.pool_ = &pool;
  const auto lead = [&] {
    const auto release = [outer = std::exchange(led_team, &members)](team* held) {
      led_team = outer;
      held->is_released_ = true;
    };
    const std::unique_ptr<team, decltype(release)> leading(&members, release);
    work();
  };
  pool.with_helpers(lead, [&](std::size_t worker_index) { members.help(worker_index); });
}

void team::for_each(std::size_t count, const task& run) {
  task_ = &run;
  count_ = count;
  done_ = 0;
  left_ = count;
  take_tasks(0);
  wait_until([&] { return done_ == count; });
  if (has_failed_.exchange(false)) std::rethrow_exception(std::exchange(failure_, nullptr));
  detail::interruption_scope::poll();
}

void team::take_tasks(std::size_t worker_index) {
  for (std::size_t left = left_; left != 0;) {
    if (!left_.compare_exchange_weak(left, left - 1)) continue;
    try {
      if (!has_failed_) (*task_)(count_ - left, worker_index);
    } catch (...) {
      if (!has_failed_.exchange(true)) failure_ = std::current_exception();
    }
    ++done_;
    left = left_;
  }
}

void team::help(std::size_t worker_index) {
  while (!is_released_) {
    take_tasks(worker_index);
    wait_until([&] { return left_ != 0 || is_released_; });
  }
}

}  // namespace twinfold::trees
