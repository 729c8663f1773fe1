// Keeps a pool's threads spinning between the short steps of a tree, as OpenMP does. A tree has
// some thirty steps, and waking a thread for each can take as long as the step.
#pragma once
#include <atomic>
#include <cstddef>
#include <exception>
#include <functional>

#include "core/threads.hpp"

namespace twinfold::trees {

class team {
 public:
  using task = std::function<void(std::size_t index, std::size_t worker_index)>;

  /// Runs `work` on the calling thread, while the pool's other threads wait for its tasks. They
  /// take nothing else meanwhile.
  static void hold(detail::thread_pool& pool, const std::function<void()>& work);
  /// That of the calling thread's `hold` on this pool, or null.
  static team* of(const detail::thread_pool& pool);

  void for_each(std::size_t count, const task& run);

 private:
  void take_tasks(std::size_t worker_index);
  void help(std::size_t worker_index);

  const detail::thread_pool* pool_ = nullptr;
  // These two change only while no task is left or running.
  const task* task_ = nullptr;
  std::size_t count_ = 0;
  std::exception_ptr failure_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> is_released_ = false;
  alignas(64) std::atomic<std::size_t> left_ = 0;
  alignas(64) std::atomic<std::size_t> done_ = 0;
};

}  // namespace twinfold::trees
