#include "core/gpu/device_memory.hpp"

#include <algorithm>
#include <cstdint>
#include <map>
#include <mutex>
#include <set>

#include "core/gpu_support.hpp"
#include "twinfold/core/detail/stream.cuh"

namespace twinfold::gpu {
namespace {

/// The device's own pool gives all its memory back at each wait, and asking again is slow.
constexpr std::uint64_t bytes_always_kept = std::uint64_t{64} << 20;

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
  std::multiset<std::size_t> limits;  // One for each hold.

  std::uint64_t count(cudaMemPoolAttr what) const {
    std::uint64_t bytes = 0;
    check(cudaMemPoolGetAttribute(pool, what, &bytes), "count its memory");
    return bytes;
  }

  std::size_t room() const {
    const std::size_t limit = limits.empty() ? ~std::size_t{0} : *limits.begin();
    return limit - std::min(limit, count(cudaMemPoolAttrUsedMemCurrent));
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

void* allocate(std::size_t size) {
  void* memory = nullptr;
  with_pool(current_device(), [&](const device_pool& found) {
    if (size > found.room())
      throw out_of_memory("the GPU has reached the limit of --gpu-memory",
                          "Raise that, or run with --device cpu.");
    check(cudaMallocFromPoolAsync(&memory, size, found.pool, cudaStreamPerThread),
          "allocate memory");
  });
  check(cudaStreamSynchronize(cudaStreamPerThread), "allocate memory");
  return memory;
}

void release(void* memory) {
  cudaDeviceSynchronize();
  cudaFreeAsync(memory, cudaStreamPerThread);
}

std::size_t free_memory() {
  std::size_t free = 0;
  std::size_t total = 0;
  check(cudaMemGetInfo(&free, &total), "count its memory");
  return with_pool(current_device(), [&](const device_pool& found) {
    return std::min(found.room(), free + found.count(cudaMemPoolAttrReservedMemCurrent) -
                                      found.count(cudaMemPoolAttrUsedMemCurrent));
  });
}

memory_hold::memory_hold(std::size_t limit) : device_(current_device()), limit_(limit) {
  with_pool(device_, [this](device_pool& found) {
    check(keep_up_to(found.pool, ~std::uint64_t{0}), "make a memory pool");
    found.limits.insert(limit_);
  });
}

memory_hold::~memory_hold() {
  with_pool(device_, [this](device_pool& found) {
    found.limits.erase(found.limits.find(limit_));
    if (!found.limits.empty()) return;
    keep_up_to(found.pool, bytes_always_kept);
    cudaDeviceSynchronize();
    cudaMemPoolTrimTo(found.pool, bytes_always_kept);
  });
}

}  // namespace twinfold::gpu
