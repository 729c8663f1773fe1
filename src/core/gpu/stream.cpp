#include "twinfold/core/detail/stream.cuh"

#include <cstdint>
#include <map>
#include <mutex>

#include "core/gpu_support.hpp"

namespace twinfold::gpu {
namespace {

/// The device's own pool gives all its memory back at each wait, and asking again is slow.
constexpr std::uint64_t bytes_kept_in_pool = std::uint64_t{64} << 20;

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "name itself");
  return device;
}

cudaMemPool_t make_pool(int device) {
  cudaMemPoolProps properties{};
  properties.allocType = cudaMemAllocationTypePinned;
  properties.location.type = cudaMemLocationTypeDevice;
  properties.location.id = device;
  std::uint64_t kept = bytes_kept_in_pool;

  // The first call may come while a graph is being captured, of which this is no part.
  cudaStreamCaptureMode mode = cudaStreamCaptureModeRelaxed;
  check(cudaThreadExchangeStreamCaptureMode(&mode), "make a memory pool");
  cudaMemPool_t pool = nullptr;
  cudaError_t status = cudaMemPoolCreate(&pool, &properties);
  if (status == cudaSuccess)
    status = cudaMemPoolSetAttribute(pool, cudaMemPoolAttrReleaseThreshold, &kept);
  check(cudaThreadExchangeStreamCaptureMode(&mode), "make a memory pool");
  check(status, "make a memory pool");
  return pool;
}

/// One for each device, for as long as the process lives.
cudaMemPool_t current_pool() {
  static std::mutex mutex;
  static std::map<int, cudaMemPool_t> pools;
  const int device = current_device();
  const std::lock_guard lock(mutex);
  cudaMemPool_t& pool = pools[device];
  if (pool == nullptr) pool = make_pool(device);
  return pool;
}

}  // namespace

unsigned multiprocessors() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, current_device()),
        "describe itself");
  return static_cast<unsigned>(count);
}

stream_memory::stream_memory(std::size_t size, cudaStream_t stream) : stream_(stream) {
  if (size != 0)
    check(cudaMallocFromPoolAsync(&data_, size, current_pool(), stream), "allocate memory");
}

stream_memory::~stream_memory() {
  if (data_ != nullptr) cudaFreeAsync(data_, stream_);
}

void wait_for(CUstream_st* stream) { check(cudaStreamSynchronize(stream), "finish its work"); }

}  // namespace twinfold::gpu
