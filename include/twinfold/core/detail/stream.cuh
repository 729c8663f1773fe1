// What templates that launch kernels on a caller's stream need from the compiled library.
#pragma once
#include <cuda_runtime_api.h>

#include <cstddef>

namespace twinfold::gpu {

/// Throws device_error unless `status` is success. `action` completes "the GPU failed to".
void check(cudaError_t status, const char* action);

int current_device();

/// The multiprocessors of the current device.
unsigned multiprocessors();

/// Memory for the work that is queued on a stream while this lives. Taking it and giving it back
/// are steps of that stream: neither waits, and a CUDA graph can capture both.
class stream_memory {
 public:
  stream_memory(std::size_t size, cudaStream_t stream);
  stream_memory(stream_memory&& other) noexcept;
  stream_memory& operator=(stream_memory&& other) noexcept;
  ~stream_memory();

  cudaStream_t stream() const { return stream_; }

  /// Waits for the stream, which may then be destroyed. From here on any stream may use the memory,
  /// but work on any other than the default stream must have finished when it is freed.
  void outlive_stream();

  template <class T>
  T* as() const {
    return static_cast<T*>(data_);
  }

 private:
  void* data_ = nullptr;
  cudaStream_t stream_;
};

}  // namespace twinfold::gpu
