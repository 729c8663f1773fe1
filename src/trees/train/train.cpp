#include "twinfold/trees/train.hpp"

#include "cluster/collectives.hpp"
#include "core/gpu_support.hpp"
#include "trees/checks.hpp"
#include "trees/gpu_copy.hpp"
#include "trees/train/boost.hpp"
#include "trees/train/grower.hpp"
#include "trees/train/in_lockstep.hpp"
#include "trees/use_gpu.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

/// A GPU takes about half a second to start, in which a core gets through this many cells times
/// levels times rounds.
constexpr double work_worth_a_gpu = 1e9;

std::size_t gpu_bytes_needed(const training_arrays& data, const train_options& options) {
  const auto [cells, rows, width] = data.training.features;
  const std::size_t outputs = std::max<std::size_t>(1, data.classes.size());
  const std::size_t validation = data.validation ? data.validation->features.rows : 0;
  return rows * (7 * width + 12 * outputs + 64) + validation * (4 * width + 8) +
         2 * histogram_slots(options, width) * width * most_bins * sizeof(sums);
}

/// `problem` says why a GPU that would have helped cannot be used.
bool takes_gpu(const training_arrays& data, const train_options& options, const context& ctx,
               const communicator& ranks, std::string& problem) {
  const device asked = ctx.options().device;
  if (asked == device::cpu) return false;
  if (asked != device::automatic) {
    use_gpu(ctx, ranks);
    return true;
  }
  const auto [cells, rows, width] = data.training.features;
  const std::size_t trees_per_round = data.classes.size() > 2 ? data.classes.size() : 1;
  const double work = static_cast<double>(rows * width * trees_per_round) * options.max_depth *
                      options.rounds / ctx.options().threads;
  if (work < work_worth_a_gpu) return false;
  try {
    use_gpu(ctx, ranks);
    if (gpu_bytes_needed(data, options) * ranks.size_on_node() > free_gpu_memory())
      problem = "the GPU has too little free memory";
  } catch (const device_error& absent) {
    problem = absent.cause();
  }
  return problem.empty();
}

train_result train_in_place(const executor& on, const training_arrays& data,
                            const train_options& options) {
  check_options(options, data.validation.has_value());
  check_shapes(data, detail::or_alone(options.ranks));
  gpu::leave_session();
  train_result result = boost(on, on.is_gpu() ? on_cpu() : on, data, options);
  on.wait();  // The caller may free its arrays as soon as this returns.
  return result;
}

train_result train_from_host(const training_arrays& data, const train_options& options,
                             const context& ctx) {
  communicator& ranks = detail::or_alone(options.ranks);
  check_options(options, data.validation.has_value());
  check_shapes(data, ranks);

  const executor host = on_cpu(ctx);
  executor on = host;
  training_arrays placed = data;
  gpu_copy training;
  gpu_copy validation;
  std::string problem;
  detail::fail_together(ranks, [&] {
    if (!takes_gpu(data, options, ctx, ranks, problem)) return;
    on = on_gpu();
    placed.training = (training = copy_to_gpu(data.training)).rows;
    if (data.validation) placed.validation = (validation = copy_to_gpu(*data.validation)).rows;
  });
  train_result result = boost(on, host, placed, options);
  result.stats.gpu_problem = problem;
  return result;
}

}  // namespace

train_result train(const executor& on, const training_arrays& data, const train_options& options) {
  return in_lockstep(options,
                     [&](const train_options& shared) { return train_in_place(on, data, shared); });
}

train_result train(const training_arrays& data, const train_options& options, const context& ctx) {
  return in_lockstep(
      options, [&](const train_options& shared) { return train_from_host(data, shared, ctx); });
}

}  // namespace twinfold::trees
