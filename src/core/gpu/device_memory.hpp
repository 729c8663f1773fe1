// All device memory comes from one pool for each device, so that a second run does not wait for the
// driver to map what the first has just freed.
#pragma once
#include <cuda_runtime_api.h>

#include <cstddef>

namespace twinfold::gpu {

/// Ready for use on any stream. Throws out_of_memory.
void* allocate(std::size_t size);
/// Waits until the device is idle, so nothing can still be using it.
void release(void* memory);

/// What the device has free, and the pool, as far as the limit allows.
std::size_t free_memory();

/// While one of these lives, the pool keeps all that is released to it, and hands out no more than
/// `limit` bytes.
class memory_hold {
 public:
  explicit memory_hold(std::size_t limit = ~std::size_t{0});
  memory_hold(const memory_hold&) = delete;
  memory_hold& operator=(const memory_hold&) = delete;
  ~memory_hold();

  int device() const { return device_; }

 private:
  int device_;
  std::size_t limit_;
};

/// The pool of the calling thread's current device.
cudaMemPool_t current_pool();

}  // namespace twinfold::gpu
