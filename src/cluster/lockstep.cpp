#include "cluster/lockstep.hpp"

#include "cluster/collectives.hpp"

namespace twinfold::detail {

void lockstep::reduce(std::span<std::int64_t> values, operation how) {
  roll_call();
  inner_.reduce(values, how);
}

void lockstep::exchange(std::span<const std::span<const std::byte>> to,
                        std::span<const std::span<std::byte>> from) {
  roll_call();
  inner_.exchange(to, from);
}

void lockstep::run(const std::function<void()>& work) {
  if (size() == 1) return work();
  shared_failure_ = nullptr;
  std::exception_ptr failure;
  try {
    work();
  } catch (...) {
    failure = std::current_exception();
  }
  roll_call(failure);
}

void lockstep::roll_call(const std::exception_ptr& failure) {
  if (shared_failure_) std::rethrow_exception(shared_failure_);
  if (size() == 1) return;
  try {
    throw_first_failure(inner_, failure);
  } catch (...) {
    shared_failure_ = failure ? failure : std::current_exception();
    std::rethrow_exception(shared_failure_);
  }
}

}  // namespace twinfold::detail
