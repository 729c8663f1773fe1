// The passes over all rows in their own order.
#pragma once
#include <cub/block/block_reduce.cuh>

#include "trees/train/gpu/device_rows.cuh"

namespace twinfold::trees {

inline constexpr unsigned binning_tile = 1024;

/// A thread block for each tile of rows (x) and block of columns (y), and a lane for each column.
__global__ void bin_rows(matrix_view<const float> cells, device_rows rows, const float* edges,
                         std::uint8_t* binned) {
  __shared__ float staged[block_columns][byte_bins + 1];  // The odd stride spreads the banks.
  const std::size_t first = std::size_t{blockIdx.y} * block_columns;
  const std::size_t count = smaller<std::size_t>(block_columns, rows.byte_columns() - first);
  for (unsigned i = 0; i < count; ++i)
    if (const binned_column& column = rows.columns[first + i]; threadIdx.x < column.cells())
      staged[i][threadIdx.x] = edges[column.first_cell + threadIdx.x];
  static_assert(gpu::block_size == byte_bins);
  __syncthreads();

  const unsigned lane = threadIdx.x % gpu::warp_size;
  const binned_column column = rows.columns[first + (lane < count ? lane : 0)];
  const std::size_t end = smaller(cells.rows, (blockIdx.x + std::size_t{1}) * binning_tile);
#pragma unroll 4
  for (std::size_t row = std::size_t{blockIdx.x} * binning_tile + threadIdx.x / gpu::warp_size;
       row < end; row += gpu::block_size / gpu::warp_size)
    binned[first * cells.rows + row * block_columns + lane] =
        lane < count ? column.bin_of(cells.data[row * cells.width + column.feature], staged[lane])
                     : 0;
}

__global__ void list_wide_cells(matrix_view<const float> cells, device_rows rows,
                                const float* edges, std::uint32_t* listed) {
  const std::size_t at = gpu::thread_index();
  const index_range wide = rows.listed.columns;
  const std::size_t row = at / wide.size();
  if (row >= cells.rows) return;
  const binned_column column = rows.columns[wide.begin + at % wide.size()];
  listed[at] = column.first_cell + column.bin_of(cells.data[row * cells.width + column.feature],
                                                 edges + column.first_cell);
}

__global__ void fill_rows(scored_rows rows, const float* values) {
  if (const std::size_t at = gpu::thread_index(); at < rows.count * rows.outputs)
    rows.margins[at] = values[at / rows.count];
}

__global__ void hash_binned_rows(scored_rows scored, device_rows rows, const float* edges,
                                 std::uint64_t* hashes) {
  const std::size_t row = gpu::thread_index();
  if (row >= rows.count) return;
  row_hash hash;
  for (std::size_t i = 0; i < rows.byte_columns(); ++i) hash.add(rows.columns[i], rows.bin(row, i));
  hash.add(rows.listed, row, edges);
  hashes[row] = hash.with(scored.targets[row], scored.weight(row));
}

struct device_tree {
  const binned_node* nodes;
  const std::uint32_t* sets;

  __device__ std::int32_t leaf_of(const device_rows& rows, std::size_t row) const {
    for (std::int32_t at = 0;;) {
      const binned_node node = nodes[at];
      if (node.left == binned_node::leaf) return at;
      at = node.left + (node.goes_right(rows.bin(row, node.column), sets) ? 1 : 0);
    }
  }
};

/// Walking the finished tree reads and writes in order, as following the nodes' lists would not.
__global__ void add_tree(device_rows rows, device_tree tree, float* margins) {
  if (const std::size_t row = gpu::thread_index(); row < rows.count)
    margins[row] += tree.nodes[tree.leaf_of(rows, row)].value;
}

/// `search_of_node` is negative for the leaves that have no search.
__global__ void weigh_leaf_residuals(scored_rows scored, device_rows rows, device_tree tree,
                                     const std::int32_t* search_of_node,
                                     const residual_search* searches, std::uint32_t output,
                                     fixed_scale scale, unsigned shift, std::int64_t* weights) {
  const std::size_t row = gpu::thread_index();
  if (row >= rows.count) return;
  const std::int32_t search = search_of_node[tree.leaf_of(rows, row)];
  if (search < 0) return;
  const int place =
      searches[search].place_of(scored.targets[row] - scored.margin(row, output), shift);
  if (place >= 0)
    atomicAdd(
        reinterpret_cast<unsigned long long*>(weights) + search * residual_search::places + place,
        scale.fix({0, rows.gradients[row].h}).h);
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

template <bool AreGiven>
__global__ void find_gradients(scored_rows rows, output_loss loss, row_sample sample,
                               gradient* gradients, largest_terms* all) {
  largest_gradient mine;
  for (std::size_t row = gpu::thread_index(); row < rows.count; row += grid_size()) {
    if (!AreGiven && rows.goal == objective::softmax && loss.output == 0)
      find_log_totals<1>(rows, row);
    const gradient own =
        sample.apply(row, AreGiven ? gradients[row] : gradient_of(rows, row, loss));
    gradients[row] = own;
    mine.include(own);
  }
  keep_largest(mine.as_terms(), all);
}

__global__ void find_largest(scored_rows rows, const gradient* gradients, quantity of,
                             largest_terms* all) {
  largest_terms mine;
  for (std::size_t row = gpu::thread_index(); row < rows.count; row += grid_size())
    mine.include(of.term(rows, gradients, row));
  keep_largest(mine, all);
}

__global__ void find_sum(scored_rows rows, const gradient* gradients, quantity of,
                         fixed_scale scale, sums* all) {
  using block_reduce = cub::BlockReduce<sums, gpu::block_size>;
  __shared__ typename block_reduce::TempStorage storage;
  sums mine = {};
  for (std::size_t row = gpu::thread_index(); row < rows.count; row += grid_size())
    mine = mine + scale.fix(of.term(rows, gradients, row));
  mine = block_reduce(storage).Reduce(mine, [](sums a, sums b) { return a + b; });
  if (threadIdx.x == 0) atomic_add(all, mine);
}

}  // namespace twinfold::trees
