// Rows are staged in shared memory, and each thread walks four trees at once to overlap the waits
// for their nodes. A narrow row has one thread. Few wide rows fit, so each has several threads,
// which take different trees; the leaves are still added in the trees' order.
#include <bit>

#include "trees/gpu/transfer.hpp"
#include "trees/predict/gpu/explain.hpp"
#include "trees/predict/link.hpp"
#include "trees/predict/predictor.hpp"
#include "twinfold/core/detail/grid.cuh"

namespace twinfold::trees {
namespace {

using gpu::block_size;

constexpr unsigned together = 4;
constexpr std::size_t shared_floats = (48 << 10) / sizeof(float);
constexpr std::size_t leaves_per_block = together * block_size;

struct device_forest {
  const flat_node* nodes;
  const flat_tree* trees;
  const float* leaf_values;
  const std::uint32_t* sets;
  std::uint32_t count;
};

struct prediction_task {
  device_forest flat;
  matrix_view<const float> features;
  std::uint32_t outputs;
  objective link;
  const float* starts;
  const float* base_margins;
  float* results;
};

/// The leaves of the trees from `first` on, for the row whose feature f is `cells[f * stride]`.
__device__ inline void walk(const device_forest& flat, std::uint32_t first, const float* cells,
                            unsigned stride, float (&leaves)[together]) {
  std::uint32_t at[together];
  std::uint32_t depth = 0;
#pragma unroll
  for (unsigned i = 0; i < together; ++i) {
    const flat_tree& tree = flat.trees[min(first + i, flat.count - 1)];
    at[i] = tree.root;
    depth = max(depth, tree.depth);
  }
  for (; depth != 0; --depth) {
    flat_node nodes[together];
#pragma unroll
    for (unsigned i = 0; i < together; ++i) {
      const uint4 words = __ldg(reinterpret_cast<const uint4*>(flat.nodes + at[i]));
      nodes[i] = {__uint_as_float(words.x), words.y, words.z, words.w};
    }
    float values[together];
#pragma unroll
    for (unsigned i = 0; i < together; ++i) values[i] = cells[nodes[i].feature * stride];
#pragma unroll
    for (unsigned i = 0; i < together; ++i) at[i] = nodes[i].next(values[i], flat.sets);
  }
#pragma unroll
  for (unsigned i = 0; i < together; ++i) leaves[i] = __ldg(flat.leaf_values + at[i]);
}

/// A row's margins. A single one stays in a register.
class row_sum {
 public:
  __device__ row_sum(const prediction_task& task, std::size_t row)
      : task_(task), margins_(task.results + row * task.outputs) {}

  __device__ void start() {
    const auto first = static_cast<std::size_t>(margins_ - task_.results);
    for (std::uint32_t output = 0; output < task_.outputs; ++output)
      margins_[output] = only_ =
          starting_margin(task_.starts[output], task_.base_margins, first + output);
  }
  __device__ void add(std::uint32_t tree, float leaf) {
    if (task_.outputs == 1)
      only_ += leaf;
    else
      margins_[task_.flat.trees[tree].output] += leaf;
  }
  __device__ void finish() {
    if (task_.outputs == 1) margins_[0] = only_;
    apply_link(task_.link, margins_, task_.outputs);
  }

 private:
  const prediction_task& task_;
  float* margins_;
  float only_ = 0;
};

/// Staged, each thread has a bank to itself. Rows too wide for either kernel are read where they
/// lie.
template <bool IsStaged>
__global__ void __launch_bounds__(block_size) predict_by_row(const prediction_task task) {
  extern __shared__ float staged[];
  const std::size_t row = gpu::thread_index();
  if (row >= task.features.rows) return;
  const float* cells = task.features.data + row * task.features.width;
  if constexpr (IsStaged)
    for (unsigned i = 0; i < task.features.width; ++i)
      staged[i * block_size + threadIdx.x] = cells[i];

  row_sum sum(task, row);
  sum.start();
  for (std::uint32_t first = 0; first < task.flat.count; first += together) {
    float leaves[together];
    walk(task.flat, first, IsStaged ? staged + threadIdx.x : cells, IsStaged ? block_size : 1,
         leaves);
#pragma unroll
    for (unsigned i = 0; i < together; ++i)
      if (first + i < task.flat.count) sum.add(first + i, leaves[i]);
  }
  sum.finish();
}

/// A block takes `rows` rows, a power of two. An odd stride spreads them over the banks.
__global__ void __launch_bounds__(block_size)
    predict_wide(const prediction_task task, unsigned rows) {
  extern __shared__ float staged[];
  const auto width = static_cast<unsigned>(task.features.width);
  const unsigned stride = width | 1;
  const std::size_t first_row = std::size_t{blockIdx.x} * rows;
  const auto count =
      static_cast<unsigned>(smaller<std::size_t>(rows, task.features.rows - first_row));
  const float* cells = task.features.data + first_row * width;
#pragma unroll 8
  for (unsigned i = threadIdx.x; i < count * width; i += block_size)
    staged[i / width * stride + i % width] = __ldcs(cells + i);
  float* found = staged + rows * stride;  // By tree, then by row.

  const unsigned row = threadIdx.x % rows;
  const unsigned own = threadIdx.x / rows * together;
  const unsigned trees_at_once = leaves_per_block / rows;
  const bool adds_up = threadIdx.x < count;
  row_sum sum(task, first_row + row);
  if (adds_up) sum.start();
  for (std::uint32_t first = 0; first < task.flat.count; first += trees_at_once) {
    __syncthreads();
    if (row < count && first + own < task.flat.count) {
      float leaves[together];
      walk(task.flat, first + own, staged + row * stride, 1, leaves);
#pragma unroll
      for (unsigned i = 0; i < together; ++i) found[(own + i) * rows + row] = leaves[i];
    }
    __syncthreads();
    const unsigned trees = adds_up ? min(trees_at_once, task.flat.count - first) : 0;
    for (unsigned i = 0; i < trees; ++i) sum.add(first + i, found[i * rows + row]);
  }
  if (adds_up) sum.finish();
}

void launch_prediction(const prediction_task& task, cudaStream_t stream) {
  const std::size_t width = task.features.width;
  const auto blocks_of = [&](std::size_t size) {
    return static_cast<unsigned>(detail::divide_up(task.features.rows, size));
  };
  const std::size_t wide_rows = std::bit_floor((shared_floats - leaves_per_block) / (width | 1));
  if (width * block_size <= shared_floats)
    predict_by_row<true>
        <<<blocks_of(block_size), block_size, width * block_size * sizeof(float), stream>>>(task);
  else if (wide_rows == 0)
    predict_by_row<false><<<blocks_of(block_size), block_size, 0, stream>>>(task);
  else
    predict_wide<<<blocks_of(wide_rows), block_size,
                   (wide_rows * (width | 1) + leaves_per_block) * sizeof(float), stream>>>(
        task, static_cast<unsigned>(wide_rows));
  gpu::check(cudaGetLastError(), "predict");
}

/// A thread for each row and tree.
__global__ void number_leaves(const prediction_task task) {
  const std::size_t at = gpu::thread_index();
  const std::size_t row = at / task.flat.count;
  if (row >= task.features.rows) return;
  const flat_tree tree = task.flat.trees[at % task.flat.count];
  const float* cells = task.features.data + row * task.features.width;
  std::uint32_t place = tree.root;
  for (std::uint32_t depth = 0; depth < tree.depth; ++depth) {
    const flat_node node = task.flat.nodes[place];
    place = node.next(cells[node.feature], task.flat.sets);
  }
  task.results[at] = static_cast<float>(place - tree.root);
}

}  // namespace

void predictor::on_gpu(const predicted_rows& rows, CUstream_st* stream) const {
  if (rows.features.rows == 0) return;
  const stream_copy<float> starts(starts_, stream);
  if (kind_ == prediction::contributions)
    return explain_on_gpu(explanation_of(rows), starts.data, rows.base_margins, stream);
  const stream_copy<flat_node> nodes(flat_->nodes, stream);
  const stream_copy<flat_tree> trees(flat_->trees, stream);
  const stream_copy<float> leaf_values(flat_->leaf_values, stream);
  const stream_copy<std::uint32_t> sets(flat_->sets, stream);
  const device_forest flat{nodes.data, trees.data, leaf_values.data, sets.data,
                           static_cast<std::uint32_t>(flat_->trees.size())};
  const prediction_task task{flat,        rows.features,     outputs(),   link(),
                             starts.data, rows.base_margins, rows.results};
  if (kind_ == prediction::leaves)
    gpu::check(gpu::launch(number_leaves, rows.features.rows * flat.count, stream, task),
               "predict");
  else
    launch_prediction(task, stream);
}

void predictor::through_gpu(const predicted_rows& rows) const {
  const cudaStream_t stream = cudaStreamPerThread;
  const auto [cells, count, width] = rows.features;
  const bool has_base = rows.base_margins != nullptr;
  const std::size_t result_bytes = count * results_per_row() * sizeof(float);
  const stream_copy<float> features({cells, count * width}, stream);
  const stream_copy<float> base({rows.base_margins, has_base ? count * outputs() : 0}, stream);
  const gpu::stream_memory results(result_bytes, stream);
  on_gpu({{features.data, count, width}, has_base ? base.data : nullptr, results.as<float>()},
         stream);
  gpu::download(rows.results, results.as<float>(), result_bytes, stream);
}

}  // namespace twinfold::trees
