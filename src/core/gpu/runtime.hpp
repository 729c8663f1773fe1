// Owners for CUDA's handles, and the check that follows every call.
#pragma once
#include <cuda_runtime_api.h>

#include <cstddef>
#include <memory>
#include <span>
#include <utility>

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

/// Waits for the stream first, so that none of its work can outlast the memory that it reads.
void finish_and_destroy(cudaStream_t handle);

using stream = std::unique_ptr<CUstream_st, destroy_with<finish_and_destroy>>;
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

/// Device memory that only grows. It is allocated and freed in the order of its stream, with no
/// wait, and counts against the session of the thread that allocated it.
///
/// The stream must outlive the array, unless `outlive_stream` or `share` is called. Another stream
/// that uses the array must first wait for this one, and finish before the array grows or is freed.
template <class T>
class device_array {
 public:
  explicit device_array(cudaStream_t on) : memory_(0, on) {}

  T* data() const { return memory_.as<T>(); }
  std::size_t capacity() const { return data() == nullptr ? 0 : capacity_; }

  /// Frees the memory, once the work that is queued on the stream has run.
  void reset() { *this = device_array(memory_.stream()); }

  /// As for `stream_memory`. It waits for the stream.
  void outlive_stream() { memory_.outlive_stream(); }

  /// The memory as a finished result, after `outlive_stream`.
  std::shared_ptr<T> share() && {
    outlive_stream();
    const auto owner = std::make_shared<device_array>(std::move(*this));
    return {owner, owner->data()};
  }

  /// Makes room for exactly `count` items where there is less, losing the contents. Throws
  /// out_of_memory, and is then empty.
  T* reserve_exactly(std::size_t count) {
    if (count <= capacity()) return data();
    reset();
    device_claim claim(count * sizeof(T));
    memory_ = stream_memory(count * sizeof(T), memory_.stream());
    claim_ = std::move(claim);
    capacity_ = count;
    return data();
  }

  /// The same with some to spare, since the pool must map new pages for each larger size.
  T* reserve(std::size_t count) {
    return count <= capacity() ? data() : reserve_exactly(count + count / 4);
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
  device_claim claim_;
  stream_memory memory_;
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
