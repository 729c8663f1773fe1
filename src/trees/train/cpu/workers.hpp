#pragma once
#include <algorithm>
#include <cstddef>
#include <vector>

#include "core/context_state.hpp"
#include "core/memory.hpp"
#include "trees/train/cpu/team.hpp"

namespace twinfold::trees {

/// The threads of a CPU executor.
class workers {
 public:
  explicit workers(const executor& on) : pool_(detail::context_state::of(on).threads()) {}

  std::size_t size() const { return pool_.size(); }

  /// For `work` of many short steps.
  void hold(const std::function<void()>& work) const { team::hold(pool_, work); }

  /// Begins task(0, worker_index) ... task(count - 1, worker_index) in that order. A worker index
  /// is below `size()`, and has one task at a time.
  void for_each(std::size_t count, auto&& task) const {
    if (team* held = team::of(pool_)) return held->for_each(count, std::ref(task));
    detail::share_tasks(count, pool_, [&](std::size_t worker_index) {
      return [&task, worker_index](std::size_t index) { task(index, worker_index); };
    });
  }

  /// Cuts 0 .. count into ranges, and calls task(begin, end) for each.
  void for_ranges(std::size_t count, auto&& task) const {
    const std::size_t grain = grain_for(count);
    for_each(detail::divide_up(count, grain), [&](std::size_t range, std::size_t /*worker_index*/) {
      task(range * grain, std::min(count, (range + 1) * grain));
    });
  }

  /// The same, and returns what each call does.
  auto map_ranges(std::size_t count, auto&& task) const {
    const std::size_t grain = grain_for(count);
    std::vector<decltype(task(count, count))> results(detail::divide_up(count, grain));
    for_ranges(count, [&](std::size_t begin, std::size_t end) {
      results[begin / grain] = task(begin, end);
    });
    return results;
  }

 private:
  std::size_t grain_for(std::size_t count) const {
    return std::clamp<std::size_t>(count / (4 * size()), 2048, 32768);
  }

  detail::thread_pool& pool_;
};

using detail::large_array;

}  // namespace twinfold::trees
