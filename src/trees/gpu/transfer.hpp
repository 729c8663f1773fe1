#pragma once
#include <span>
#include <vector>

#include "core/gpu/runtime.hpp"

namespace twinfold::trees {

/// Queues a copy. The host's memory may change as soon as this returns.
template <class T>
T* upload(T* device, std::span<const T> host, cudaStream_t on) {
  if (!host.empty()) gpu::upload(device, host.data(), host.size_bytes(), on);
  return device;
}

/// A copy that lasts for the work that is queued while it lives.
template <class T>
struct stream_copy {
  stream_copy(std::span<const T> host, cudaStream_t stream)
      : memory(host.size_bytes(), stream), data(upload(memory.as<T>(), host, stream)) {}

  gpu::stream_memory memory;
  const T* data;
};

/// Waits for the stream.
template <class T>
std::vector<T> download_all(const T* device, std::size_t count, cudaStream_t on) {
  std::vector<T> host(count);
  gpu::download(host.data(), device, count * sizeof(T), on);
  return host;
}

}  // namespace twinfold::trees
