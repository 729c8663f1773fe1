#include "core/gpu/device_memory.hpp"

#include <cstdint>
#include <map>
#include <mutex>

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
  unsigned holds = 0;
};

/// Each lasts as long as the process, and so longer than a user's static context.
auto with_pool(int device, auto&& use) {
  static std::mutex mutex;
  static auto& pools = *new std::map<int, device_pool>;
  const std::lock_guard lock(mutex);
  device_pool& found = pools[device];
  if (found.pool == nullptr) found.pool = make_pool(device);
  return use(found);
}

}  // namespace

cudaMemPool_t current_pool() {
  return with_pool(current_device(), [](const device_pool& found) { return found.pool; });
}

void* allocate(std::size_t size) {
  void* memory = nullptr;
  check(cudaMallocFromPoolAsync(&memory, size, current_pool(), cudaStreamPerThread),
        "allocate memory");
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
  std::uint64_t reserved = 0;
  std::uint64_t used = 0;
  const char* action = "count its memory";
  check(cudaMemGetInfo(&free, &total), action);
  check(cudaMemPoolGetAttribute(current_pool(), cudaMemPoolAttrReservedMemCurrent, &reserved),
        action);
  check(cudaMemPoolGetAttribute(current_pool(), cudaMemPoolAttrUsedMemCurrent, &used), action);
  return free + reserved - used;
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
    cudaDeviceSynchronize();
    cudaMemPoolTrimTo(found.pool, bytes_always_kept);
  });
}

}  // namespace twinfold::gpu
