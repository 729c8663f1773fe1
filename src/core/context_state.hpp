#pragma once
#include <memory>
#include <mutex>

#include "core/clock.hpp"
#include "core/gpu_support.hpp"
#include "core/memory_budget.hpp"
#include "core/threads.hpp"
#include "twinfold/core/context.hpp"
#include "twinfold/core/executor.hpp"

namespace twinfold::detail {

/// What the copies of a `context` share.
class context_state {
 public:
  explicit context_state(context_options options);

  static context_state& of(const context& ctx) { return *ctx.state_; }
  static context_state& of(const executor& on_cpu) { return of(on_cpu.threads_.value()); }

  const context_options& options() const { return options_; }
  thread_pool& threads() { return threads_; }
  memory_budget& budget() { return budget_; }

  /// Starts the GPU on the first call, and makes it the calling thread's. Throws device_error, with
  /// the reason, where it cannot, or where it has started another than the `wanted` one.
  gpu::session& gpu(std::optional<int> wanted = {});
  bool gpu_is_started();

  /// Passes `update` to the user's callback, unless that was called a moment ago. The run may
  /// be interrupted here.
  void report(const progress& update);

 private:
  context_options options_;
  thread_pool threads_;
  memory_budget budget_;

  std::mutex gpu_mutex_;
  std::shared_ptr<gpu::session> gpu_;
  memory_claim gpu_host_memory_{budget_};
  gpu::node_place place_;

  std::mutex progress_mutex_;
  stopwatch since_progress_;
};

}  // namespace twinfold::detail
