#include "twinfold/segments/scratch.hpp"

#include <map>
#include <mutex>

#include "core/gpu/device_memory.hpp"
#include "segments/gpu_calls.hpp"
#include "twinfold/core/detail/stream.cuh"

namespace twinfold {
namespace {

struct scratch_holds {
  std::mutex mutex;
  std::map<int, gpu::memory_hold> by_device;
};

/// Never destroyed, since CUDA may be gone at exit.
scratch_holds& all_scratch_holds() {
  static auto& holds = *new scratch_holds;
  return holds;
}

}  // namespace

void release_scratch() {
  const std::lock_guard lock(all_scratch_holds().mutex);
  all_scratch_holds().by_device.clear();
}

namespace detail::segmented {

void expect_scratch_on_gpu(gpu_stream stream, std::size_t bytes) {
  if (bytes <= std::size_t{32} << 20) return;
  // A graph that is being captured has memory of its own, and the pool may not be changed then.
  cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
  gpu::check(cudaStreamIsCapturing(stream, &capture), "look at a stream");
  if (capture != cudaStreamCaptureStatusNone) return;
  const std::lock_guard lock(all_scratch_holds().mutex);
  all_scratch_holds().by_device.try_emplace(gpu::current_device());
}

std::shared_ptr<void> scratch_on_gpu(gpu_stream stream, std::size_t bytes) {
  expect_scratch_on_gpu(stream, bytes);
  const auto memory = std::make_shared<gpu::stream_memory>(bytes, stream);
  return {memory, memory->as<void>()};
}

}  // namespace detail::segmented
}  // namespace twinfold
