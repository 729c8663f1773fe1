// Builds the cells that are listed. They are too many for shared memory, so each is an atomic
// addition to the histogram itself.
#pragma once
#include "trees/train/gpu/device_rows.cuh"

namespace twinfold::trees {

/// blockIdx.y is the pair. Each row has `lanes` threads, a power of two up to a warp. Of a sparse
/// table, it adds the rows' sum to `totals` too.
__global__ void add_listed_rows(batch_view batch, device_rows rows, fixed_scale scale,
                                unsigned lanes, sums* totals) {
  const sibling_pair& pair = batch.pairs[blockIdx.y];
  const row_range range = rows.range_of(pair.node);
  sums* cells = batch.cells(pair.slot);
  const unsigned lane = threadIdx.x % lanes;
  sums total = {};
  for (std::size_t place = range.begin + gpu::thread_index() / lanes; place < range.end;
       place += gridDim.x * gpu::block_size / lanes) {
    const std::size_t row = rows.row_at(static_cast<std::uint32_t>(place));
    const sums term = scale.fix({rows.gradients[row].g, rows.gradients[row].h});
    if (term.is_zero()) continue;
    if (lane == 0) total = total + term;
    const std::uint32_t* end = rows.listed.of_row(row + 1);
    for (const std::uint32_t* at = rows.listed.of_row(row) + lane; at < end; at += lanes)
      atomic_add(cells + *at, term);
  }
  if (!rows.listed.is_sparse()) return;
  total = sum_of_warp(total);
  if (threadIdx.x % gpu::warp_size == 0 && !total.is_zero()) atomic_add(totals + blockIdx.y, total);
}

/// The absent cells are what the present ones leave of the total. A warp for each pair and column.
__global__ void complete_missing(batch_view batch, device_rows rows, const sums* totals) {
  const std::size_t at = gpu::thread_index() / gpu::warp_size;
  const std::size_t pair = at / rows.listed.columns.size();
  if (pair >= batch.count) return;
  const binned_column column = rows.columns[at % rows.listed.columns.size()];
  if (!column.has_missing) return;
  sums* cells = batch.cells(batch.pairs[pair].slot) + column.first_cell;
  const unsigned lane = threadIdx.x % gpu::warp_size;
  sums present = {};
  for (unsigned bin = lane; bin < column.count; bin += gpu::warp_size)
    present = present + cells[bin];
  present = sum_of_warp(present);
  if (lane == 0) cells[column.count] = totals[pair] - present;
}

}  // namespace twinfold::trees
