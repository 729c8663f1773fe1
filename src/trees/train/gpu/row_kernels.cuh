// The passes over all rows in their own order.
#pragma once
#include <cub/block/block_reduce.cuh>

#include "trees/train/gpu/device_rows.cuh"

namespace twinfold::trees {

inline constexpr unsigned binning_tile = 1024;

/// A thread block for each tile of rows (x) and block of features (y), and a lane for each feature.
__global__ void bin_rows(matrix_view<const float> cells, const feature_bins* bins,
                         std::uint8_t* binned) {
  __shared__ feature_bins staged[block_features];
  const std::size_t first = std::size_t{blockIdx.y} * block_features;
  const std::size_t count = smaller<std::size_t>(block_features, cells.width - first);
  for (unsigned i = threadIdx.x; i < count * sizeof(feature_bins) / 4; i += gpu::block_size)
    reinterpret_cast<std::uint32_t*>(staged)[i] =
        reinterpret_cast<const std::uint32_t*>(bins + first)[i];
  __syncthreads();

  const unsigned lane = threadIdx.x % gpu::warp_size;
  const std::size_t end = smaller(cells.rows, (blockIdx.x + std::size_t{1}) * binning_tile);
#pragma unroll 4
  for (std::size_t row = std::size_t{blockIdx.x} * binning_tile + threadIdx.x / gpu::warp_size;
       row < end; row += gpu::block_size / gpu::warp_size)
    binned[first * cells.rows + row * block_features + lane] =
        lane < count ? staged[lane].bin_of(cells.data[row * cells.width + first + lane]) : 0;
}

__global__ void fill_rows(scored_rows rows, const float* values) {
  if (const std::size_t at = gpu::thread_index(); at < rows.count * rows.outputs)
    rows.margins[at] = values[at % rows.outputs];
}

__global__ void hash_binned_rows(scored_rows scored, device_rows rows, std::uint64_t* hashes) {
  if (const std::size_t row = gpu::thread_index(); row < rows.count)
    hashes[row] = hash_row(scored.targets[row], scored.weight(row), rows.features,
                           [&](std::size_t feature) { return rows.bin(row, feature); });
}

/// Walking the finished tree reads and writes in order, as following the nodes' lists would not.
__global__ void add_tree(device_rows rows, const binned_node* tree, float* margins,
                         std::uint32_t stride) {
  const std::size_t row = gpu::thread_index();
  if (row >= rows.count) return;
  const binned_node* node = tree;
  while (node->left != binned_node::leaf)
    node = tree + node->left + (node->right_bins.has(rows.bin(row, node->feature)) ? 1 : 0);
  margins[row * stride] += node->value;
}

__device__ inline std::size_t grid_size() { return std::size_t{gridDim.x} * gpu::block_size; }

__device__ inline void keep_largest(largest_terms mine, largest_terms* all) {
  using block_reduce = cub::BlockReduce<largest_terms, gpu::block_size>;
  __shared__ typename block_reduce::TempStorage storage;
  mine = block_reduce(storage).Reduce(mine, [](largest_terms a, largest_terms b) {
    a.include(b);
    return a;
  });
  if (threadIdx.x != 0) return;
  atomicMax(reinterpret_cast<long long*>(&all->g), mine.g);
  atomicMax(reinterpret_cast<long long*>(&all->h), mine.h);
}

__global__ void find_gradients(scored_rows rows, row_sample sample, gradient* gradients,
                               largest_terms* all) {
  largest_gradient mine;
  for (std::size_t row = gpu::thread_index(); row < rows.count; row += grid_size()) {
    write_gradients(rows, row, gradients);
    for (std::size_t at = row; at < rows.outputs * rows.count; at += rows.count) {
      if (sample.keys != nullptr) gradients[at] = sample.apply(row, gradients[at]);
      mine.include(gradients[at]);
    }
  }
  keep_largest(mine.as_terms(), all);
}

__global__ void find_largest(scored_rows rows, quantity of, largest_terms* all) {
  largest_terms mine;
  for (std::size_t row = gpu::thread_index(); row < rows.count; row += grid_size())
    mine.include(of.term(rows, row));
  keep_largest(mine, all);
}

__global__ void find_sum(scored_rows rows, quantity of, fixed_scale scale, sums* all) {
  using block_reduce = cub::BlockReduce<sums, gpu::block_size>;
  __shared__ typename block_reduce::TempStorage storage;
  sums mine = {};
  for (std::size_t row = gpu::thread_index(); row < rows.count; row += grid_size())
    mine = mine + scale.fix(of.term(rows, row));
  mine = block_reduce(storage).Reduce(mine, [](sums a, sums b) { return a + b; });
  if (threadIdx.x != 0) return;
  atomicAdd(reinterpret_cast<unsigned long long*>(&all->g), mine.g);
  atomicAdd(reinterpret_cast<unsigned long long*>(&all->h), mine.h);
}

}  // namespace twinfold::trees
