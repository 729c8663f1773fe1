// Device memory comes from CUDA's stream-ordered allocator, with one pool for each device, so that
// a second run does not wait for the driver to map what the first has just freed. Limits are kept
// apart from the pool: each session counts its own bytes.
#pragma once
#include <cuda_runtime_api.h>

#include <atomic>
#include <cstddef>
#include <memory>

namespace twinfold::gpu {

/// The bytes that one session may hold on its device.
class device_budget {
 public:
  explicit device_budget(std::size_t limit) : limit_(limit) {}

  std::size_t room() const { return limit_ - used_; }

 private:
  friend class device_claim;

  std::size_t limit_;
  std::atomic<std::size_t> used_ = 0;
};

/// Has the calling thread's claims count against `budget`, for as long as that lives.
void use_budget(const std::shared_ptr<device_budget>& budget);

/// Bytes that count against the budget of the thread that claimed them, if it had one. Any thread
/// may give them back.
class device_claim {
 public:
  device_claim() = default;
  /// Throws out_of_memory.
  explicit device_claim(std::size_t size);
  device_claim(device_claim&&) noexcept = default;
  device_claim& operator=(device_claim&& other) noexcept;
  ~device_claim();

 private:
  std::shared_ptr<device_budget> budget_;
  std::size_t size_ = 0;
};

/// What the device has free, and the pool, as far as the calling thread's budget allows.
std::size_t free_memory();

/// While one of these lives, the current device's pool keeps all that is freed.
class memory_hold {
 public:
  memory_hold();
  memory_hold(const memory_hold&) = delete;
  memory_hold& operator=(const memory_hold&) = delete;
  ~memory_hold();

  int device() const { return device_; }

 private:
  int device_;
};

/// The pool of the calling thread's current device.
cudaMemPool_t current_pool();

/// The current device's stream for freeing memory that has outlived its own. It lasts as long as
/// the process, and follows the default stream, on which other libraries may still read a result.
cudaStream_t release_stream();

}  // namespace twinfold::gpu
