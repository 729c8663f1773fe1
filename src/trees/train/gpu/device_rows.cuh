// A rank's rows as the kernels see them.
#pragma once
#include <cstdint>
#include <cub/block/block_scan.cuh>

#include "trees/train/backend.hpp"
#include "twinfold/core/detail/grid.cuh"

namespace twinfold::trees {

inline constexpr unsigned whole_warp = ~0U;

/// The places of a node's rows in a level's order.
struct row_range {
  std::uint32_t begin;
  std::uint32_t end;
};

struct device_rows {
  std::size_t count = 0;
  const binned_column* columns = nullptr;
  listed_cells listed = {};
  /// The columns before the listed ones. By block, then by row; so a row's part of a block is one
  /// 32-byte sector.
  const std::uint8_t* bins = nullptr;
  const gradient* gradients = nullptr;  ///< Of the tree's output.
  /// The rows of the nodes at hand, node by node. Null at the root, where they are as they lie.
  const std::uint32_t* order = nullptr;
  row_range* ranges = nullptr;  ///< By node. The host never learns them.

  __host__ __device__ std::size_t byte_columns() const { return listed.columns.begin; }
  __host__ __device__ std::size_t blocks() const {
    return detail::divide_up(byte_columns(), block_columns);
  }
  __device__ std::uint32_t row_at(std::uint32_t place) const {
    return order == nullptr ? place : order[place];
  }
  __device__ row_range range_of(std::int32_t node) const {
    return node == 0 ? row_range{0, static_cast<std::uint32_t>(count)} : ranges[node];
  }
  __device__ unsigned bin(std::size_t row, std::size_t column) const {
    if (column >= byte_columns()) return listed.bin(row, column, columns[column]);
    return bins[(column / block_columns * count + row) * block_columns + column % block_columns];
  }
};

struct batch_view {
  const sibling_pair* pairs;
  std::uint32_t count;
  std::size_t slot_cells;
  sums* slots;

  __host__ __device__ sums* cells(std::int32_t slot) const { return slots + slot * slot_cells; }
};

__device__ inline void atomic_add(sums* cell, sums term) {
  atomicAdd(reinterpret_cast<unsigned long long*>(&cell->g), term.g);
  atomicAdd(reinterpret_cast<unsigned long long*>(&cell->h), term.h);
}

__device__ inline sums shuffled(sums value, unsigned from) {
  return {__shfl_sync(whole_warp, value.g, from), __shfl_sync(whole_warp, value.h, from)};
}

__device__ inline sums sum_of_warp(sums mine) {
  for (unsigned distance = gpu::warp_size / 2; distance != 0; distance /= 2)
    mine = mine + shuffled(mine, threadIdx.x % gpu::warp_size ^ distance);
  return mine;
}

/// One block writes the sums of the sizes before each of `count` tasks, and then of all.
template <class SizeOf>
__device__ void write_starts(std::uint32_t count, std::uint64_t* starts, SizeOf size_of) {
  using block_scan = cub::BlockScan<std::uint64_t, gpu::block_size>;
  __shared__ typename block_scan::TempStorage storage;
  std::uint64_t done = 0;
  for (std::uint32_t first = 0; first <= count; first += gpu::block_size) {
    const std::uint32_t task = first + threadIdx.x;
    std::uint64_t before = 0;
    std::uint64_t all = 0;
    block_scan(storage).ExclusiveSum(task < count ? size_of(task) : 0, before, all);
    if (task <= count) starts[task] = done + before;
    done += all;
    __syncthreads();
  }
}

/// The last task that starts at or before `place`. A whole warp asks, and tries 32 at a time.
__device__ inline std::uint32_t task_at(const std::uint64_t* starts, std::uint32_t count,
                                        std::uint64_t place) {
  std::uint32_t found = 0;
  for (std::uint32_t span = count; span > 1;) {
    span = (span + gpu::warp_size - 1) / gpu::warp_size;
    const std::uint32_t tried = found + threadIdx.x % gpu::warp_size * span;
    found +=
        (__popc(__ballot_sync(whole_warp, tried < count && starts[tried] <= place)) - 1) * span;
  }
  return found;
}

}  // namespace twinfold::trees
