#include "core/gpu/session.hpp"
#include "trees/gpu/transfer.hpp"
#include "trees/gpu_copy.hpp"

namespace twinfold::trees {

void choose_gpu(const communicator& ranks) {
  if (const int device = gpu::device_for({ranks.rank_on_node(), ranks.size_on_node()}); device != 0)
    gpu::check(cudaSetDevice(device), "start");
  gpu::require_gpu();
}

std::size_t free_gpu_memory() { return gpu::free_memory(); }

gpu_copy copy_to_gpu(const examples& rows) {
  const auto [cells, count, width] = rows.features;
  gpu::device_array<float> memory(nullptr);
  float* next = memory.reserve_exactly(count * width + count + rows.weights.size());
  const auto copy = [&](std::span<const float> host) {
    next += host.size();
    return std::span<const float>(upload(next - host.size(), host, nullptr), host.size());
  };
  return {
      {{copy({cells, count * width}).data(), count, width}, copy(rows.targets), copy(rows.weights)},
      std::move(memory).share()};
}

}  // namespace twinfold::trees
