// Builds a batch's histograms in shared memory, with no bank conflict: each of a block's 32
// columns has a bank to itself, and at step j the lane l adds its own row to column j ^ l.
//
// Shared memory adds only 32 bits at once, so a sum is two words and a carry. One thread block
// takes either g or h, which makes 64 KiB, the most that every GPU has. The batch's rows are laid
// end to end and cut into equal slices, so no node's size matters, and the host need not know any.
#pragma once
#include "trees/train/gpu/device_rows.cuh"

namespace twinfold::trees {

inline constexpr unsigned build_threads = 512;
inline constexpr unsigned block_cells = block_columns * byte_bins;
inline constexpr unsigned build_shared_bytes = 2 * block_cells * sizeof(std::uint32_t);
/// What clearing and flushing shared memory costs, in rows.
inline constexpr std::uint64_t flush_cost = 1024;

/// A thread for each cell, after one block that plans the slices. blockIdx.y is the pair.
__global__ void clear_and_plan(batch_view batch, device_rows rows, std::uint64_t* starts) {
  if (blockIdx.x != 0) {
    if (const std::size_t cell = gpu::thread_index() - gpu::block_size; cell < batch.slot_cells)
      batch.cells(batch.pairs[blockIdx.y].slot)[cell] = {};
    return;
  }
  if (blockIdx.y != 0) return;
  write_starts(batch.count, starts, [&](std::uint32_t pair) -> std::uint64_t {
    const row_range range = rows.range_of(batch.pairs[pair].node);
    return range.begin == range.end ? 0 : (range.end - range.begin + flush_cost) * rows.blocks();
  });
}

struct loaded_row {
  uint4 halves[2];  ///< The lanes from 16 on have them swapped.
  float term;
};

/// Adds a row's term to its 32 cells.
__device__ inline void add_row(const loaded_row& row, double scale, std::uint32_t* lows) {
  const unsigned lane = threadIdx.x % gpu::warp_size;
  const auto term = static_cast<std::uint64_t>(static_cast<std::int64_t>(row.term * scale));
  const auto low = static_cast<std::uint32_t>(term);
  const auto high = static_cast<std::uint32_t>(term >> 32);
  if (term == 0) return;
  // Hessians that are all one number leave the low words alone.
  const bool adds_low = __any_sync(__activemask(), low != 0);
#pragma unroll
  for (unsigned half = 0; half < 2; ++half) {
    uint4 w = row.halves[half];
    if ((lane & 8) != 0) w = {w.z, w.w, w.x, w.y};
    if ((lane & 4) != 0) w = {w.y, w.x, w.w, w.z};
    const std::uint32_t words[] = {w.x, w.y, w.z, w.w};
    std::uint32_t* cells[16];
#pragma unroll
    for (unsigned j = 0; j < 16; ++j) {
      const unsigned bin = __byte_perm(words[j / 4], 0, 0x4440 | ((j ^ lane) & 3));
      cells[j] = lows + bin * block_columns + ((16 * half + j) ^ lane);
    }
    if (adds_low) {
      std::uint32_t before[16];
#pragma unroll
      for (unsigned j = 0; j < 16; ++j) before[j] = atomicAdd(cells[j], low);
#pragma unroll
      for (unsigned j = 0; j < 16; ++j)
        atomicAdd(cells[j] + block_cells, high + (before[j] > ~low ? 1 : 0));
    } else {
#pragma unroll
      for (unsigned j = 0; j < 16; ++j) atomicAdd(cells[j] + block_cells, high);
    }
  }
}

/// Each row is loaded a step ahead, and its number two steps, so the additions hide both waits.
__device__ inline void add_rows(const device_rows& rows, std::size_t block, row_range part,
                                double scale, std::uint32_t* lows) {
  const auto* bins = reinterpret_cast<const uint4*>(rows.bins) + 2 * block * rows.count;
  const float* terms = &rows.gradients->g + blockIdx.y;
  const unsigned swap = threadIdx.x / 16 % 2;
  const auto number_at = [&](std::uint32_t place) { return rows.row_at(min(place, part.end - 1)); };
  const auto load = [&](std::size_t row) {
    return loaded_row{{__ldg(bins + 2 * row + swap), __ldg(bins + 2 * row + (1 - swap))},
                      __ldg(terms + 2 * row)};
  };
  std::uint32_t place = part.begin + threadIdx.x;
  if (place >= part.end) return;
  loaded_row next = load(number_at(place));
  std::uint32_t number = number_at(place + build_threads);
  for (; place < part.end; place += build_threads) {
    const loaded_row row = next;
    next = load(number);
    number = number_at(place + 2 * build_threads);
    add_row(row, scale, lows);
  }
}

/// Leaves shared memory zero. A warp takes 8 columns by 4 bins, which suits both memories.
__device__ inline void flush(std::uint32_t* lows, sums* cells, const binned_column* columns,
                             unsigned count) {
  static_assert(build_threads % (4 * block_columns) == 0);
  const unsigned column = threadIdx.x / 4 % block_columns;
  if (column < count) cells += columns[column].first_cell;
  for (unsigned i = threadIdx.x; i < block_cells; i += build_threads) {
    const unsigned bin = i / (4 * block_columns) * 4 + i % 4;
    std::uint32_t* low = lows + bin * block_columns + column;
    const unsigned long long sum = static_cast<unsigned long long>(low[block_cells]) << 32 | *low;
    if (sum == 0) continue;
    *low = low[block_cells] = 0;
    if (column < count)
      atomicAdd(reinterpret_cast<unsigned long long*>(cells + bin) + blockIdx.y, sum);
  }
}

/// blockIdx.y is 0 for g and 1 for h.
__global__ void __launch_bounds__(build_threads, 2)
    build_histograms(batch_view batch, device_rows rows, fixed_scale scale,
                     const std::uint64_t* starts) {
  extern __shared__ std::uint32_t lows[];
  const std::uint64_t total = starts[batch.count];
  const std::uint64_t slice = larger(detail::divide_up(total, gridDim.x), 2 * flush_cost);
  std::uint64_t at = blockIdx.x * slice;
  const std::uint64_t end = smaller(at + slice, total);
  if (at >= end) return;
  for (unsigned i = threadIdx.x; i < 2 * block_cells; i += build_threads) lows[i] = 0;

  for (std::uint32_t pair = task_at(starts, batch.count, at); at < end;) {
    while (starts[pair + 1] <= at) ++pair;
    const row_range range = rows.range_of(batch.pairs[pair].node);
    const std::uint64_t size = range.end - range.begin;
    const std::uint64_t block = (at - starts[pair]) / (size + flush_cost);
    const std::uint64_t origin = starts[pair] + block * (size + flush_cost);
    const row_range part{range.begin + static_cast<std::uint32_t>(smaller(at - origin, size)),
                         range.begin + static_cast<std::uint32_t>(smaller(end - origin, size))};
    at = origin + size + flush_cost;
    if (part.begin == part.end) continue;
    __syncthreads();
    add_rows(rows, block, part, blockIdx.y == 0 ? scale.g : scale.h, lows);
    __syncthreads();
    const std::size_t first = block * block_columns;
    flush(lows, batch.cells(batch.pairs[pair].slot), rows.columns + first,
          static_cast<unsigned>(smaller<std::size_t>(block_columns, rows.byte_columns() - first)));
  }
}

}  // namespace twinfold::trees
