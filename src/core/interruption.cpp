#include "core/interruption.hpp"

#include <utility>

namespace twinfold::detail {
namespace {

constexpr double seconds_between_checks = 0.05;

thread_local interruption_scope* innermost = nullptr;

}  // namespace

interruption_scope::interruption_scope(void (*check)())
    : check_(check), outer_(std::exchange(innermost, this)) {}

interruption_scope::~interruption_scope() { innermost = outer_; }

void interruption_scope::poll() {
  if (innermost != nullptr && innermost->since_check_.seconds() >= seconds_between_checks)
    poll_now();
}

void interruption_scope::poll_now() {
  if (innermost == nullptr) return;
  innermost->check_();
  innermost->since_check_ = {};
}

}  // namespace twinfold::detail
