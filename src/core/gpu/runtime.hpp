// Owners for CUDA's handles, and the check that follows every call.
#pragma once
#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <span>

#include "core/gpu/device_memory.hpp"
#include "core/gpu_support.hpp"
#include "twinfold/core/detail/bits.hpp"
#include "twinfold/core/detail/stream.cuh"
#include "twinfold/core/error.hpp"

namespace twinfold::gpu {

template <auto Destroy>
struct destroy_with {
  void operator()(auto* handle) const { Destroy(handle); }
};

using stream = std::unique_ptr<CUstream_st, destroy_with<cudaStreamDestroy>>;
using event = std::unique_ptr<CUevent_st, destroy_with<cudaEventDestroy>>;

stream make_stream();
event make_event();

/// Copies from pageable memory, which may be used again as soon as this returns.
void upload(void* device, const void* host, std::size_t size, cudaStream_t on);

/// Copies to the host once the stream's earlier work is done, and waits for that.
void download(void* host, const void* device, std::size_t size, cudaStream_t on);

template <class T>
T download(const T* device, cudaStream_t on) {
  T value;
  download(&value, device, sizeof value, on);
  return value;
}

/// Device memory that only grows.
template <class T>
class device_array {
 public:
  T* data() const { return data_.get(); }
  std::size_t capacity() const { return capacity_; }

  /// Makes room for exactly `count` items where there is less, losing the contents.
  T* reserve_exactly(std::size_t count) {
    if (count <= capacity_) return data();
    *this = {};
    data_.reset(static_cast<T*>(allocate(count * sizeof(T))));
    capacity_ = count;
    return data();
  }

  /// The same with some to spare, since growing stalls the whole device.
  T* reserve(std::size_t count) {
    return count <= capacity_ ? data() : reserve_exactly(count + count / 4);
  }

  /// Makes room for `items`, which are in pageable memory, and copies them.
  T* assign(std::span<const T> items, cudaStream_t on) {
    if (!items.empty()) upload(reserve(items.size()), items.data(), items.size_bytes(), on);
    return data();
  }

  /// Makes room for `count` items and zeroes them.
  T* zeroed(std::size_t count, cudaStream_t on) {
    check(cudaMemsetAsync(reserve_exactly(count), 0, count * sizeof(T), on), "clear memory");
    return data();
  }

 private:
  std::unique_ptr<T, destroy_with<release>> data_;
  std::size_t capacity_ = 0;
};

/// Runs one of CUB's algorithms, which are called once for the scratch size and once to work.
inline void with_scratch(device_array<char>& scratch, const char* action, auto&& algorithm) {
  std::size_t size = 0;
  check(algorithm(nullptr, size), action);
  check(algorithm(scratch.capacity() == 0 ? scratch.reserve_exactly(size) : scratch.reserve(size),
                  size),
        action);
}

}  // namespace twinfold::gpu
