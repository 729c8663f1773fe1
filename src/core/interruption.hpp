// Lets the thread that called the library end a long call, as Python does on Ctrl-C.
#pragma once
#include "core/clock.hpp"

namespace twinfold::detail {

/// While it lives, its thread calls `check` about twenty times a second from within its work.
/// What that throws ends the call.
class interruption_scope {
 public:
  explicit interruption_scope(void (*check)());
  interruption_scope(const interruption_scope&) = delete;
  ~interruption_scope();

  /// For loops to call between steps. It does nothing on a thread that has no scope.
  static void poll();
  /// The same with no delay, for when a signal has broken into a wait.
  static void poll_now();

 private:
  void (*check_)();
  interruption_scope* outer_;
  stopwatch since_check_;
};

}  // namespace twinfold::detail
