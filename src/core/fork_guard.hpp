#pragma once
#include <atomic>

namespace twinfold::detail {

/// Watches over a runtime that a forked child cannot use once its parent has started it: the child
/// has none of its threads, and they may have held its locks.
class fork_guard {
 public:
  /// Notes that the runtime starts now, if it has not yet. False where that was before a fork.
  bool may_use();

 private:
  std::atomic<unsigned> generation_ = 0;
};

}  // namespace twinfold::detail
