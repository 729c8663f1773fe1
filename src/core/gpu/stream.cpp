#include "twinfold/core/detail/stream.cuh"

#include <utility>

#include "core/gpu/device_memory.hpp"
#include "core/gpu_support.hpp"

namespace twinfold::gpu {

int current_device() {
  int device = 0;
  check(cudaGetDevice(&device), "name itself");
  return device;
}

unsigned multiprocessors() {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, current_device()),
        "describe itself");
  return static_cast<unsigned>(count);
}

stream_memory::stream_memory(std::size_t size, cudaStream_t on) : stream_(on) {
  if (size != 0)
    check(cudaMallocFromPoolAsync(&data_, size, current_pool(), on), "allocate memory");
}

stream_memory::stream_memory(stream_memory&& other) noexcept
    : data_(std::exchange(other.data_, nullptr)), stream_(other.stream_) {}

stream_memory& stream_memory::operator=(stream_memory&& other) noexcept {
  stream_memory taken(std::move(other));
  std::swap(data_, taken.data_);
  std::swap(stream_, taken.stream_);
  return *this;
}

void stream_memory::outlive_stream() {
  wait_for(stream_);
  stream_ = release_stream();
}

stream_memory::~stream_memory() {
  if (data_ != nullptr) cudaFreeAsync(data_, stream_);
}

void wait_for(CUstream_st* on) { check(cudaStreamSynchronize(on), "finish its work"); }

}  // namespace twinfold::gpu
