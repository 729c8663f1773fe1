#include "core/fork_guard.hpp"

#include <pthread.h>

namespace twinfold::detail {
namespace {

/// One more in each child. Asking for the process id instead would cost a system call.
unsigned generation = 1;

[[maybe_unused]] const int is_counting = pthread_atfork(nullptr, nullptr, [] { ++generation; });

}  // namespace

bool fork_guard::may_use() {
  if (generation_ == 0) generation_ = generation;
  return generation_ == generation;
}

}  // namespace twinfold::detail
