#pragma once
#include <atomic>
#include <cstdint>
#include <exception>
#include <memory>
#include <mutex>

#include "formats/csv/opening/open_source.hpp"

namespace twinfold::detail {

/// The failure that comes first in the input, of those that any thread has met. Work from before it
/// must still be done, since that may fail earlier yet.
class first_failure {
 public:
  /// The order 0 is for a failure that is not the input's, and stops all.
  void offer(std::uint64_t order, std::exception_ptr failure,
             std::shared_ptr<const open_source> source = {}) {
    const std::lock_guard lock(mutex_);
    if (order >= order_) return;
    order_ = order;
    failure_ = std::move(failure);
    source_ = std::move(source);
  }

  std::uint64_t order() const { return order_; }
  bool has_happened() const { return order_ != none; }
  bool is_at_or_before(std::uint64_t order) const { return order_ <= order; }

  /// For when all threads are done.
  void rethrow() const {
    if (source_) source_->bytes->look_for_damage();
    if (failure_) std::rethrow_exception(failure_);
  }

 private:
  static constexpr std::uint64_t none = ~std::uint64_t{0};

  std::mutex mutex_;
  std::atomic<std::uint64_t> order_ = none;
  std::exception_ptr failure_;
  std::shared_ptr<const open_source> source_;
};

}  // namespace twinfold::detail
