#include "core/gpu/runtime.hpp"

#include <fmt/format.h>

namespace twinfold::gpu {
namespace {

class device_switch {
 public:
  explicit device_switch(int index) : before_(switch_device(index)) {}
  device_switch(const device_switch&) = delete;
  ~device_switch() { cudaSetDevice(before_); }

 private:
  int before_;
};

}  // namespace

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

array_place place_of(CUstream_st* on) { return {current_device(), on}; }

void download_array(array_place from, void* host, const void* device, std::size_t size) {
  const device_switch there(from.device);
  download(host, device, size, from.stream);
}

std::shared_ptr<const char> upload_array(array_place to, const void* host, std::size_t size) {
  const device_switch there(to.device);
  device_array<char> copy(to.stream);
  upload(copy.reserve_exactly(size + 1), host, size, to.stream);
  return std::move(copy).share();
}

void wait_for_event(const void* handle) {
  check(cudaEventSynchronize(*static_cast<const cudaEvent_t*>(handle)), "wait for an array");
}

}  // namespace twinfold::gpu
