#include "twinfold/trees/train.hpp"

#include "cluster/collectives.hpp"
#include "core/gpu_support.hpp"
#include "trees/checks.hpp"
#include "trees/gpu_copy.hpp"
#include "trees/loss_parameters.hpp"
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

std::size_t cells_of(const examples& rows) {
  return rows.sparse_features ? rows.sparse_features->values.size()
                              : rows.features.rows * rows.features.width;
}

std::size_t gpu_bytes_needed(const training_arrays& data, const train_options& options) {
  const auto [cells, rows, width] = data.training.features;
  const std::size_t outputs = std::max(quantiles_of(options).size(), data.classes.size());
  std::size_t bytes =
      (options.bins > byte_bins ? 10 : 7) * cells_of(data.training) + rows * (4 * outputs + 80);
  if (!data.training.queries.empty()) bytes += 96 * rows;
  for (const examples* each : all_sets(data))
    if (each != &data.training) bytes += 4 * cells_of(*each) + 8 * each->features.rows;
  const std::size_t bins = std::min(width * options.bins, cells_of(data.training) + width);
  return bytes + 2 * histogram_slots(options, width, bins) * bins * sizeof(sums);
}

/// Gives sparse rows' `features` their shape, so that only the readers of cells need tell them
/// apart.
training_arrays with_shapes(training_arrays data) {
  for (examples* each : all_sets(data))
    if (const auto& sparse = each->sparse_features)
      each->features = {nullptr, sparse->rows(), sparse->width};
  return data;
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
  const std::size_t trees_per_round = data.classes.size() > 2 ? data.classes.size() : 1;
  const unsigned levels = options.max_depth != 0 ? options.max_depth : train_options().max_depth;
  const double work = static_cast<double>(cells_of(data.training) * trees_per_round) * levels *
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
  std::vector<gpu_copy> copies;
  std::string problem;
  detail::fail_together(ranks, [&] {
    if (!takes_gpu(data, options, ctx, ranks, problem)) return;
    on = on_gpu();
    for (examples* each : all_sets(placed)) *each = copies.emplace_back(copy_to_gpu(*each)).rows;
  });
  train_result result = boost(on, host, placed, options, [&] {
    if (!copies.empty()) copies[0].features_owner.reset();
  });
  result.stats.gpu_problem = problem;
  return result;
}

}  // namespace

train_result train(const executor& on, const training_arrays& data, const train_options& options) {
  return in_lockstep(options, [&](const train_options& shared) {
    return train_in_place(on, with_shapes(data), shared);
  });
}

train_result train(const training_arrays& data, const train_options& options, const context& ctx) {
  return in_lockstep(options, [&](const train_options& shared) {
    return train_from_host(with_shapes(data), shared, ctx);
  });
}

}  // namespace twinfold::trees
