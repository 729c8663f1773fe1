// Hands rows to a node's children in one pass. No sum depends on the order of the rows, so a tile
// takes its room with an atomic: left rows fill the parent's range from its start, right rows from
// its end.
#pragma once
#include "trees/train/gpu/device_rows.cuh"

namespace twinfold::trees {

inline constexpr unsigned rows_per_lane = 8;
inline constexpr unsigned partition_tile = rows_per_lane * gpu::block_size;

struct parting {
  std::int32_t node;
  binned_node split;
};

/// One block counts each parent's tiles, and gives its children empty ranges.
__global__ void plan_partition(device_rows rows, const parting* partings, std::uint32_t count,
                               std::uint64_t* starts) {
  write_starts(count, starts, [&](std::uint32_t i) -> std::uint64_t {
    const row_range range = rows.range_of(partings[i].node);
    rows.ranges[partings[i].split.left] = {range.begin, range.begin};
    rows.ranges[partings[i].split.left + 1] = {range.end, range.end};
    return detail::divide_up(range.end - range.begin, partition_tile);
  });
}

/// A block for each tile, and perhaps a few more.
__global__ void partition_rows(device_rows rows, const parting* partings, std::uint32_t count,
                               const std::uint32_t* sets, const std::uint64_t* starts,
                               std::uint32_t* new_order) {
  constexpr unsigned warps = gpu::block_size / gpu::warp_size;
  __shared__ std::uint32_t places[2][warps];  // At first each warp's counts, left and right.
  if (blockIdx.x >= starts[count]) return;
  const std::uint32_t task = task_at(starts, count, blockIdx.x);
  const binned_node parent = partings[task].split;
  const row_range range = rows.range_of(partings[task].node);
  const unsigned warp = threadIdx.x / gpu::warp_size;
  const unsigned lane = threadIdx.x % gpu::warp_size;
  const std::uint32_t first = range.begin + (blockIdx.x - starts[task]) * partition_tile +
                              warp * rows_per_lane * gpu::warp_size + lane;

  std::uint32_t numbers[rows_per_lane];
  unsigned bins[rows_per_lane];
#pragma unroll
  for (unsigned j = 0; j < rows_per_lane; ++j)
    numbers[j] = rows.row_at(min(first + j * gpu::warp_size, range.end - 1));
#pragma unroll
  for (unsigned j = 0; j < rows_per_lane; ++j) bins[j] = rows.bin(numbers[j], parent.column);

  unsigned lefts[rows_per_lane];
  unsigned rights[rows_per_lane];
  std::uint32_t left = 0;
  std::uint32_t right = 0;
#pragma unroll
  for (unsigned j = 0; j < rows_per_lane; ++j) {
    const bool is_there = first + j * gpu::warp_size < range.end;
    const bool goes_right = parent.goes_right(bins[j], sets);
    left += __popc(lefts[j] = __ballot_sync(whole_warp, is_there && !goes_right));
    right += __popc(rights[j] = __ballot_sync(whole_warp, is_there && goes_right));
  }
  if (lane < 2) places[lane][warp] = lane == 0 ? left : right;
  __syncthreads();

  if (const unsigned side = threadIdx.x; side < 2) {
    std::uint32_t total = 0;
    for (const std::uint32_t own : places[side]) total += own;
    row_range& child = rows.ranges[parent.left + side];
    std::uint32_t next =
        side == 0 ? atomicAdd(&child.end, total) : atomicSub(&child.begin, total) - total;
    for (std::uint32_t& place : places[side]) {
      const std::uint32_t own = place;
      place = next;
      next += own;
    }
  }
  __syncthreads();

  left = places[0][warp];
  right = places[1][warp];
  const unsigned before = (1U << lane) - 1;
#pragma unroll
  for (unsigned j = 0; j < rows_per_lane; ++j) {
    if ((lefts[j] >> lane & 1) != 0) new_order[left + __popc(lefts[j] & before)] = numbers[j];
    if ((rights[j] >> lane & 1) != 0) new_order[right + __popc(rights[j] & before)] = numbers[j];
    left += __popc(lefts[j]);
    right += __popc(rights[j]);
  }
}

}  // namespace twinfold::trees
