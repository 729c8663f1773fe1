#pragma once
#include <condition_variable>
#include <cstddef>
#include <mutex>

namespace twinfold::detail {

/// A semaphore of bytes. It lets in a thread that needs more than all of them once that is alone.
class memory_gate {
 public:
  explicit memory_gate(std::size_t bytes) : capacity_(bytes) {}

  void enter(std::size_t bytes) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return is_open_ || held_ == 0 || held_ + bytes <= capacity_; });
    held_ += bytes;
  }

  void leave(std::size_t bytes) {
    change([&] { held_ -= bytes; });
  }

  /// Lets all in from now on, for when those inside may never leave.
  void open() {
    change([&] { is_open_ = true; });
  }

 private:
  void change(auto&& how) {
    const std::lock_guard lock(mutex_);
    how();
    changed_.notify_all();
  }

  const std::size_t capacity_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t held_ = 0;
  bool is_open_ = false;
};

}  // namespace twinfold::detail
