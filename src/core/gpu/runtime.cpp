#include "core/gpu/runtime.hpp"

#include <fmt/format.h>

namespace twinfold::gpu {

void check(cudaError_t status, const char* action) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the next launch would report this again.
  const std::string cause =
      fmt::format("the GPU failed to {}: {}", action, cudaGetErrorString(status));
  if (status == cudaErrorMemoryAllocation)
    throw out_of_memory(cause, "Free some of its memory, or run with --device cpu.");
  throw device_error(cause, "Run with --device cpu; the result is the same.");
}

void finish_and_destroy(cudaStream_t handle) {
  cudaStreamSynchronize(handle);
  cudaStreamDestroy(handle);
}

stream make_stream() {
  cudaStream_t handle = nullptr;
  check(cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking), "create a stream");
  return stream(handle);
}

event make_event() {
  cudaEvent_t handle = nullptr;
  check(cudaEventCreateWithFlags(&handle, cudaEventDisableTiming), "create an event");
  return event(handle);
}

void upload(void* device, const void* host, std::size_t size, cudaStream_t on) {
  check(cudaMemcpyAsync(device, host, size, cudaMemcpyHostToDevice, on), "copy from the host");
}

void download(void* host, const void* device, std::size_t size, cudaStream_t on) {
  check(cudaMemcpyAsync(host, device, size, cudaMemcpyDeviceToHost, on), "copy to the host");
  check(cudaStreamSynchronize(on), "finish its work");
}

}  // namespace twinfold::gpu
