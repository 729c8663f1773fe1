#include "core/gpu/device_memory.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <utility>

#include "core/gpu_support.hpp"
#include "twinfold/core/detail/stream.cuh"

namespace twinfold::gpu {
namespace {

/// The device's own pool gives all its memory back at each wait, and asking again is slow.
constexpr std::uint64_t bytes_always_kept = std::uint64_t{64} << 20;

thread_local std::weak_ptr<device_budget> thread_budget;

cudaError_t keep_up_to(cudaMemPool_t pool, std::uint64_t bytes) {
  return cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &bytes);
}

cudaMemPool_t make_pool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;

  // The first call may come while a graph is being captured, of which this is no part.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  check(cudaThreadExchangeStreamCaptureMode(&mode), "make a memory pool");
  cudaMemPool_t pool = nullptr;
  cudaError_t status = cudaMemPoolCreate(&pool, &properties);
  if (status == cudaSuccess) status = keep_up_to(pool, bytes_always_kept);
  check(cudaThreadExchangeStreamCaptureMode(&mode), "make a memory pool");
  check(status, "make a memory pool");
  return pool;
}

struct device_pool {
  cudaMemPool_t pool = nullptr;
  cudaStream_t releases = nullptr;
  std::size_t holds = 0;

  std::uint64_t count(cudaMemPoolAttr what) const {
    std::uint64_t bytes = 0;
    check(cudaMemPoolGetAttribute(pool, what, &bytes), "count its memory");
    return bytes;
  }

  std::size_t idle_bytes() const {
    const std::uint64_t reserved = count(cudaMemPoolAttrReservedMemCurrent);
    return reserved - std::min(reserved, count(cudaMemPoolAttrUsedMemCurrent));
  }
};

struct device_pools {
  std::mutex mutex;
  std::map<int, device_pool> by_device;
};

/// They last as long as the process, and so longer than a user's static context.
device_pools& all_pools() {
  static auto& pools = *new device_pools;
  return pools;
}

auto with_pool(int device, auto&& use) {
  const std::lock_guard lock(all_pools().mutex);
  device_pool& found = all_pools().by_device[device];
  if (found.pool == nullptr) found.pool = make_pool(device);
  return use(found);
}

}  // namespace

cudaMemPool_t current_pool() {
  return with_pool(current_device(), [](const device_pool& found) { return found.pool; });
}

cudaStream_t release_stream() {
  return with_pool(current_device(), [](device_pool& found) {
    if (found.releases == nullptr) check(cudaStreamCreate(&found.releases), "create a stream");
    return found.releases;
  });
}

void use_budget(const std::shared_ptr<device_budget>& budget) { thread_budget = budget; }

void leave_session() { thread_budget.reset(); }

device_claim::device_claim(std::size_t size) : budget_(thread_budget.lock()), size_(size) {
  if (!budget_) return;
  std::size_t used = budget_->used_;
  do {
    if (size > budget_->limit_ - used)
      throw out_of_memory("the GPU has reached the limit of --gpu-memory",
                          "Raise that, or run with --device cpu.");
  } while (!budget_->used_.compare_exchange_weak(used, used + size));
}

device_claim& device_claim::operator=(device_claim&& other) noexcept {
  device_claim taken(std::move(other));
  std::swap(budget_, taken.budget_);
  std::swap(size_, taken.size_);
  return *this;
}

device_claim::~device_claim() {
  if (budget_) budget_->used_ -= size_;
}

std::size_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "count its memory");
  free += with_pool(current_device(), [](const device_pool& found) { return found.idle_bytes(); });
  const std::shared_ptr<device_budget> budget = thread_budget.lock();
  return budget ? std::min(free, budget->room()) : free;
}

memory_hold::memory_hold() : device_(current_device()) {
  with_pool(device_, [](device_pool& found) {
    check(keep_up_to(found.pool, ~std::uint64_t{0}), "make a memory pool");
    ++found.holds;
  });
}

memory_hold::~memory_hold() {
  with_pool(device_, [](device_pool& found) {
    if (--found.holds != 0) return;
    keep_up_to(found.pool, bytes_always_kept);
    // The pool gives back only what the host has seen freed.
    if (found.releases != nullptr) cudaStreamSynchronize(found.releases);
    cudaMemPoolTrimTo(found.pool, bytes_always_kept);
  });
}

}  // namespace twinfold::gpu
