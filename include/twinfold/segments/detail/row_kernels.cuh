// The steps of row_fold.hpp, with a thread for each piece and few columns. Neighbouring threads
// read neighbouring columns and take the same branches, so a warp streams whole rows with no
// barrier.
#pragma once
#include "twinfold/core/half.hpp"
#include "twinfold/segments/detail/gpu_pieces.cuh"
#include "twinfold/segments/detail/row_fold.hpp"

namespace twinfold::detail::segmented {

/// Marks a wide load as the last use, so that the rows do not push the partial totals out of L2.
template <class Packet>
__device__ Packet read_once(const Packet* from) {
  if constexpr (sizeof(Packet) == 16 && alignof(Packet) == 16)
    return same_bits<Packet>(__ldcs(reinterpret_cast<const uint4*>(from)));
  else
    return *from;
}

template <class Fold, unsigned Columns>
struct few_columns {
  using total = typename Fold::total;
  using result = typename Fold::result;
  static constexpr bool gathers = false;

  template <class T>
  __device__ void add(const Fold& fold, const T* rows, unsigned count, bool afresh) {
    // A batch is loaded before any of it is added, so that the loads overlap.
    constexpr unsigned batch = sizeof(T) * Columns <= 8 ? 8 : 4;
    const auto add_batch = [&](unsigned size, auto&& read) {
      packet<T, Columns> loaded[batch];
#pragma unroll
      for (unsigned row = 0; row < batch; ++row)
        if (row < size) loaded[row] = read(at(rows + row * width));
#pragma unroll
      for (unsigned row = 0; row < batch; ++row) {
        if (row >= size) break;
#pragma unroll
        for (unsigned i = 0; i < Columns; ++i) {
          const total value = as_total(fold, loaded[row][i]);
          sums[i] = row == 0 && afresh ? value : fold.combine(sums[i], value);
        }
      }
    };
    // Short segments measured slower with read_once.
#pragma unroll 1
    for (; count > 2 * batch; count -= batch, rows += batch * width, afresh = false)
      add_batch(batch, [](const auto& wanted) { return read_once(&wanted); });
#pragma unroll 1
    for (int left = count; left > 0; left -= batch, rows += batch * width, afresh = false)
      add_batch(left, [](const auto& wanted) { return wanted; });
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
  template <class T>
  __device__ const packet<T, Columns>& at(const T* row) const {
    return *reinterpret_cast<const packet<T, Columns>*>(row + column);
  }

  std::size_t column;
  std::size_t width;
  packet<total, Columns> sums = {};
};

/// For items with indices or weights. A thread's columns have one weight, or one each.
template <class Fold, unsigned Columns>
struct few_gathered_columns : few_columns<Fold, Columns> {
  using item = typename Fold::item;
  static constexpr bool gathers = true;

  __device__ explicit few_gathered_columns(const few_columns<Fold, Columns>& own)
      : few_columns<Fold, Columns>(own) {}

  __device__ void add_gathered(const reduce_call<Fold>& call, index_t first, unsigned count) {
    if constexpr (takes_weights<Fold> && Columns > 1)
      if (call.source.weights != nullptr && call.source.columns_per_weight == 1)
        return add_batches<2, Columns>(call, first, count, this->column);
    add_batches<4, 1>(call, first, count, this->column / call.source.columns_per_weight);
  }

  template <unsigned Batch, unsigned Weights>
  __device__ void add_batches(const reduce_call<Fold>& call, index_t first, unsigned count,
                              std::size_t weight_column) {
    const row_source<item>& source = call.source;
    const bool has_weights = takes_weights<Fold> && source.weights != nullptr;
#pragma unroll 1
    for (unsigned done = 0; done < count; done += Batch) {
      const auto place = [&](unsigned row) { return lesser(done + row, count - 1); };
      packet<item, Columns> loaded[Batch];
      packet<item, Weights> weights[Batch] = {};
      std::size_t rows[Batch];
      find_rows(source, first, place, rows, [](const auto* index) { return *index; });
#pragma unroll
      for (unsigned row = 0; row < Batch; ++row)
        loaded[row] = this->at(call.values.data + rows[row] * this->width);
      if (has_weights) {
#pragma unroll
        for (unsigned row = 0; row < Batch; ++row)
          weights[row] = *reinterpret_cast<const packet<item, Weights>*>(
              source.weights + (first + place(row)) * source.weights_per_item + weight_column);
      }
#pragma unroll
      for (unsigned row = 0; row < Batch; ++row) {
        if (done + row >= count) break;
#pragma unroll
        for (unsigned i = 0; i < Columns; ++i) {
          const auto term =
              term_of(call.fold, loaded[row][i], has_weights, weights[row][i % Weights]);
          this->sums[i] = done + row == 0 ? term : call.fold.combine(this->sums[i], term);
        }
      }
    }
  }
};

/// Which piece or node a thread works on, and on which of its columns.
template <class Fold, unsigned Columns>
struct row_share {
  __device__ explicit row_share(std::size_t width)
      : index(static_cast<index_t>(gpu::thread_index() / (width / Columns))),
        sums{gpu::thread_index() * Columns - index * width, width} {}

  index_t index;
  few_columns<Fold, Columns> sums;
};

/// `Sums` is a few_columns, or one that gathers.
template <class Fold, unsigned Columns, class Sums = few_columns<Fold, Columns>>
__global__ void __launch_bounds__(block_size, divide_up(resident_blocks<typename Fold::total>, 2))
    fold_row_pieces(const __grid_constant__ row_steps<Fold> steps) {
  const row_share<Fold, Columns> own(steps.call.values.width);
  if (own.index >= steps.tiles.pieces()) return;
  if (const piece part = steps.tiles[own.index]; !part.is_idle())
    steps.fold_piece(part, Sums{own.sums});
}

/// Folds the nodes of a level, or on level 0 joins the heads.
template <class Fold, unsigned Columns>
__global__ void __launch_bounds__(block_size)
    join_row_pieces(const __grid_constant__ row_steps<Fold> steps, unsigned level) {
  const row_share<Fold, Columns> own(steps.call.values.width);
  if (own.index >= steps.nodes_on(level)) return;
  if (level > 0)
    steps.fold_node(level, own.index, own.sums);
  else
    steps.join_head(own.index + 1, own.sums);
}

template <unsigned Columns, class Fold>
void launch_row_steps(const row_steps<Fold>& steps, cudaStream_t stream) {
  const auto launch = [&](auto kernel, std::size_t shares, auto... more) {
    const std::size_t threads = shares * (steps.call.values.width / Columns);
    gpu::check(gpu::launch(kernel, threads, stream, steps, more...), "reduce rows");
  };
  auto fold_pieces = fold_row_pieces<Fold, Columns>;
  if constexpr (takes_indices<Fold>)
    if (!steps.call.source.is_plain())
      fold_pieces = fold_row_pieces<Fold, Columns, few_gathered_columns<Fold, Columns>>;
  launch(fold_pieces, steps.tiles.pieces());
  for (unsigned level = 1; steps.nodes_on(level) > 0; ++level)
    launch(join_row_pieces<Fold, Columns>, steps.nodes_on(level), level);
  launch(join_row_pieces<Fold, Columns>, steps.nodes_on(0), 0u);
}

template <class Fold>
void reduce_rows_on_gpu(cudaStream_t stream, const reduce_call<Fold>& call) {
  using item = typename Fold::item;
  using total = typename Fold::total;
  constexpr unsigned columns = 16 % sizeof(item) == 0 && sizeof(total) <= 8 ? 16 / sizeof(item) : 1;
  const std::size_t width = call.values.width;
  const tiling tiles(call.offsets, call.values.rows, row_tile_bits, row_chunk_bits);
  const gpu_pieces pieces(tiles, stream);
  const gpu::stream_memory partials(row_steps<Fold>::scratch_size(tiles, width) * sizeof(total),
                                    stream);
  const row_steps<Fold> steps{call, pieces.tiles(), partials.as<total>()};
  const bool weights_fit = call.source.columns_per_weight == 1
                               ? packet<item, columns>::can_start_at(call.source.weights)
                               : call.source.columns_per_weight % columns == 0;
  if (width % columns == 0 && weights_fit &&
      packet<item, columns>::can_start_at(call.values.data) &&
      packet<typename Fold::result, columns>::can_start_at(call.results))
    launch_row_steps<columns>(steps, stream);
  else
    launch_row_steps<1>(steps, stream);
}

}  // namespace twinfold::detail::segmented
