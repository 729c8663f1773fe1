// The steps of row_fold.hpp, with a thread for each piece and few columns. Neighbouring threads read
// neighbouring columns and take the same branches, so a warp streams whole rows with no barrier.
#pragma once
#include "twinfold/segments/detail/gpu_pieces.cuh"
#include "twinfold/segments/detail/row_fold.hpp"

#ifndef TUNE_BATCH
#define TUNE_BATCH 4
#endif

namespace twinfold::detail::segmented {

template <class Fold, unsigned Columns>
struct few_columns {
  using total = typename Fold::total;
  using result = typename Fold::result;

  template <class T>
  __device__ void add(const Fold& fold, const T* rows, unsigned count, bool afresh) {
    // A batch is loaded before any of it is added, so that the loads overlap.
    constexpr unsigned batch = sizeof(T) * Columns <= 8 ? 8 : TUNE_BATCH;
    rows += column;
#pragma unroll 1
    for (int left = count; left > 0; left -= batch, rows += batch * width, afresh = false) {
      packet<T, Columns> loaded[batch];
#pragma unroll
      for (int row = 0; row < batch; ++row)
        if (row < left) loaded[row] = *reinterpret_cast<const packet<T, Columns>*>(rows + row * width);
#pragma unroll
      for (int row = 0; row < batch; ++row) {
        if (row >= left) break;
#pragma unroll
        for (unsigned i = 0; i < Columns; ++i) {
          const total value = as_total(fold, loaded[row][i]);
          sums[i] = row == 0 && afresh ? value : fold.combine(sums[i], value);
        }
      }
    }
  }

  __device__ void save(total* row) const { at(row) = sums; }

  __device__ void finish(const Fold& fold, result* row, index_t count) const {
    packet<result, Columns> results;
#pragma unroll
    for (unsigned i = 0; i < Columns; ++i) results[i] = fold.finish(sums[i], count);
    at(row) = results;
  }

  __device__ void fill(result* row, const result& value) const {
    packet<result, Columns> results;
#pragma unroll
    for (unsigned i = 0; i < Columns; ++i) results[i] = value;
    at(row) = results;
  }

  template <class T>
  __device__ packet<T, Columns>& at(T* row) const {
    return *reinterpret_cast<packet<T, Columns>*>(row + column);
  }

  std::size_t column;
  std::size_t width;
  packet<total, Columns> sums = {};
};

template <class Fold, unsigned Columns>
__global__ void __launch_bounds__(block_size) fold_row_pieces(const __grid_constant__ row_steps<Fold> steps) {
  const std::size_t width = steps.call.values.width;
  const std::size_t threads_per_row = width / Columns;
  const auto index = static_cast<index_t>(gpu::thread_index() / threads_per_row);
  if (index >= steps.tiles.pieces()) return;
  const piece part = steps.tiles[index];
  if (part.is_idle()) return;
  steps.fold_piece(part, few_columns<Fold, Columns>{gpu::thread_index() % threads_per_row * Columns, width});
}

/// Folds the nodes of a level, or on level 0 joins the heads.
template <class Fold>
__global__ void __launch_bounds__(block_size)
    join_row_pieces(const __grid_constant__ row_steps<Fold> steps, unsigned level) {
  const std::size_t width = steps.call.values.width;
  const auto index = static_cast<index_t>(gpu::thread_index() / width);
  if (index >= steps.nodes_on(level)) return;
  const few_columns<Fold, 1> sums{gpu::thread_index() % width, width};
  if (level > 0)
    steps.fold_node(level, index, sums);
  else
    steps.join_head(index + 1, sums);
}

template <class Fold>
void reduce_rows_on_gpu(cudaStream_t stream, const reduce_call<Fold>& call) {
  using item = typename Fold::item;
  using total = typename Fold::total;
  constexpr unsigned columns = 16 % sizeof(item) == 0 && sizeof(total) <= 8 ? 16 / sizeof(item) : 1;
  const std::size_t width = call.values.width;
  const tiling tiles(call.offsets, call.values.rows, row_tile_bits, row_chunk_bits);
  const gpu_pieces pieces(tiles, {}, stream);
  const gpu::stream_memory partials(row_steps<Fold>::scratch_size(tiles, width) * sizeof(total), stream);
  const row_steps<Fold> steps{call, pieces.tiles(), partials.as<total>()};

  const auto launch = [&](auto kernel, std::size_t threads, auto... more) {
    gpu::check(gpu::launch(kernel, threads, stream, steps, more...), "reduce rows");
  };
  if (width % columns == 0 && packet<item, columns>::can_start_at(call.values.data) &&
      packet<typename Fold::result, columns>::can_start_at(call.results))
    launch(fold_row_pieces<Fold, columns>, tiles.pieces() * (width / columns));
  else
    launch(fold_row_pieces<Fold, 1>, tiles.pieces() * width);
  for (unsigned level = 1; steps.nodes_on(level) > 0; ++level)
    launch(join_row_pieces<Fold>, steps.nodes_on(level) * width, level);
  launch(join_row_pieces<Fold>, steps.nodes_on(0) * width, 0u);
}

}  // namespace twinfold::detail::segmented
