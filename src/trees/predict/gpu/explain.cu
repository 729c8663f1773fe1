// SHAP values with a thread for each row, so that a warp takes each edge together and the sums have
// the CPU's order. A thread's values and credits lie side by side with the other threads'.
#include "trees/predict/gpu/explain.hpp"

#include <algorithm>

#include "trees/gpu/transfer.hpp"
#include "trees/predict/link.hpp"

namespace twinfold::trees {
namespace {

#include "trees/predict/shap_walk.hpp"

/// Small blocks spread few rows over all multiprocessors.
constexpr unsigned explaining_threads = 64;
/// The path through a deeper tree lies in global memory.
constexpr std::uint32_t local_levels = 17;
constexpr std::size_t most_scratch_bytes = std::size_t{256} << 20;

struct explanation_task {
  const shap_edge* edges;
  const std::size_t* output_starts;
  const std::uint32_t* sets;
  const std::uint32_t* used;
  std::size_t used_count;
  std::size_t outputs;
  matrix_view<const float> features;
  const float* biases;
  const float* base_margins;
  float* results;
  float* scratch;
  shap_level<float>* deep_paths;
  std::uint32_t levels;
};

struct thread_row {
  float* values;
  float* credits;
  unsigned stride;
  const std::uint32_t* sets;

  __device__ bool goes_right(const flat_node& test) const {
    return test.side(values[test.feature * stride], sets) != 0;
  }
  __device__ void credit(std::uint32_t feature, float amount) const {
    credits[feature * stride] += amount;
  }
};

/// Where they fit, the values and credits are in shared memory.
template <bool IsShared, bool IsDeep>
__global__ void __launch_bounds__(explaining_threads) explain_by_row(const explanation_task task) {
  extern __shared__ float staged[];
  const std::size_t thread = std::size_t{blockIdx.x} * explaining_threads + threadIdx.x;
  const std::size_t cells_per_block = task.used_count * explaining_threads;
  float* values =
      (IsShared ? staged : task.scratch + 2 * blockIdx.x * cells_per_block) + threadIdx.x;
  const thread_row own{values, values + cells_per_block, explaining_threads, task.sets};
  shap_level<float> local_path[IsDeep ? 1 : local_levels];
  shap_level<float>* path = IsDeep ? task.deep_paths + thread * task.levels : local_path;

  const std::size_t width = task.features.width;
  for (std::size_t row = thread; row < task.features.rows; row += gridDim.x * explaining_threads) {
    for (std::size_t i = 0; i < task.used_count; ++i)
      own.values[i * own.stride] = task.features.data[row * width + task.used[i]];
    for (std::size_t output = 0; output < task.outputs; ++output) {
      for (std::size_t i = 0; i < task.used_count; ++i) own.credits[i * own.stride] = 0;
      explain_rows(task.edges + task.output_starts[output],
                   task.edges + task.output_starts[output + 1], path, own);
      const std::size_t at = row * task.outputs + output;
      float* results = task.results + at * (width + 1);
      for (std::size_t i = 0; i < task.used_count; ++i)
        results[task.used[i]] = own.credits[i * own.stride];
      results[width] = starting_margin(task.biases[output], task.base_margins, at);
    }
  }
}

}  // namespace

void explain_on_gpu(const shap_call& call, const float* biases, const float* base_margins,
                    CUstream_st* stream) {
  constexpr std::size_t most_shared_bytes = 24 << 10;
  const shap_plan& plan = call.plan;
  const bool is_deep = plan.levels > local_levels;
  const std::size_t cell_bytes = 2 * call.used.size() * explaining_threads * sizeof(float);
  const std::size_t path_bytes =
      is_deep ? plan.levels * explaining_threads * sizeof(shap_level<float>) : 0;
  const bool is_shared = cell_bytes <= most_shared_bytes && !is_deep;
  const std::size_t blocks =
      std::min(detail::divide_up(call.features.rows, explaining_threads),
               detail::divide_up(most_scratch_bytes, cell_bytes + path_bytes));

  const stream_copy<shap_edge> edges(plan.edges, stream);
  const stream_copy<std::size_t> output_starts(plan.output_starts, stream);
  const stream_copy<std::uint32_t> sets(call.flat.sets, stream);
  const stream_copy<std::uint32_t> used(call.used, stream);
  const gpu::stream_memory scratch(is_shared ? 0 : blocks * cell_bytes, stream);
  const gpu::stream_memory paths(blocks * path_bytes, stream);
  const std::size_t outputs = plan.biases.size();
  gpu::check(cudaMemsetAsync(call.results, 0,
                             call.features.rows * outputs * (call.model_width + 1) * sizeof(float),
                             stream),
             "explain");
  auto* kernel = is_shared ? explain_by_row<true, false>
                 : is_deep ? explain_by_row<false, true>
                           : explain_by_row<false, false>;
  kernel<<<static_cast<unsigned>(blocks), explaining_threads, is_shared ? cell_bytes : 0, stream>>>(
      {edges.data, output_starts.data, sets.data, used.data, call.used.size(), outputs,
       call.features, biases, base_margins, call.results, scratch.as<float>(),
       paths.as<shap_level<float>>(), plan.levels});
  gpu::check(cudaGetLastError(), "explain");
}

}  // namespace twinfold::trees
