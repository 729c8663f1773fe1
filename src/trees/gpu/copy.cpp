#include "trees/gpu/transfer.hpp"
#include "trees/gpu_copy.hpp"

namespace twinfold::trees {

std::size_t free_gpu_memory() { return gpu::free_memory(); }

gpu_copy copy_to_gpu(const examples& rows) {
  const auto [cells, count, width] = rows.features;
  const std::size_t dense = rows.sparse_features ? 0 : count * width;
  gpu::device_array<float> features(nullptr);
  gpu::device_array<float> others(nullptr);
  float* next = others.reserve_exactly(rows.targets.size() + rows.weights.size());
  const auto copy = [&](std::span<const float> host) {
    next += host.size();
    return std::span<const float>(upload(next - host.size(), host, nullptr), host.size());
  };
  examples placed = rows;
  placed.features.data = upload<float>(features.reserve_exactly(dense), {cells, dense}, nullptr);
  placed.targets = copy(rows.targets);
  placed.weights = copy(rows.weights);
  return {placed, std::move(features).share(), std::move(others).share()};
}

}  // namespace twinfold::trees
