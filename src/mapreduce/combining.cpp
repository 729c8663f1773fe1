// A run of a job that combines: each device holds one entry for a key, and at the end the GPU's
// join the CPU's in the partitions.
#include <algorithm>
#include <atomic>
#include <deque>

#include "core/clock.hpp"
#include "mapreduce/cpu/combining_sink.hpp"
#include "mapreduce/map_phase.hpp"
#include "mapreduce/order_by_key.hpp"
#include "mapreduce/random_hasher.hpp"
#include "mapreduce/result_body.hpp"

namespace twinfold::detail {
namespace {

class combining_run final : sink_maker {
 public:
  combining_run(const erased_job& job, const job_input& records, repeated_keys repeats,
                const context& ctx)
      : ctx_(context_state::of(ctx)),
        combiner_{job, random_hasher()},
        shared_(std::make_unique<partitions>(combiner_, repeats)) {
    stats = map_all(job, *supply_of(records, ctx), *this, "map", ctx_);
    for (phase_statistics& each : stats.phases)
      if (each.device == device::cpu) each.groups = shared_->size();
  }

  statistics stats;

  /// Null unless the GPU holds all groups and is to sort them.
  gpu::combining_sink* gpu_alone() const {
    const context_options& options = ctx_.options();
    return options.device == device::gpu && !options.sort_on_cpu && shared_->size() == 0
               ? on_gpu_.get()
               : nullptr;
  }

  group_set merge() {
    const stopwatch merging;
    if (on_gpu_) merge_gpu_groups();
    share_among_cores(partitions::count,
                      [](core& self, std::size_t index) { self.inlet.settle(index); });
    group_set groups{
        .format = combiner_.job.format, .blocks = {}, .memory = pools_, .stats = stats};
    shared_->list_groups(groups);
    groups.stats.phases.push_back(
        {.phase = "merge", .seconds = merging.seconds(), .groups = groups.size});
    return groups;
  }

 private:
  struct alignas(64) core {
    core(const combiner& with, partitions& shared, memory_pool& its_pool)
        : pool(its_pool), inlet(shared, its_pool), sink(with, inlet, its_pool) {}

    memory_pool& pool;
    partitions::inlet inlet;
    cpu::combining_sink sink;
  };

  cpu::sink& add_core() override {
    return cores_.emplace_back(combiner_, *shared_, pools_->emplace_back()).sink;
  }
  gpu::sink& add_gpu() override { return *(on_gpu_ = gpu::make_combining_sink(combiner_)); }

  void share_among_cores(std::size_t count, auto&& task) {
    std::atomic<std::size_t> next = 0;
    ctx_.threads().for_each(std::min(count, cores_.size()), [&](std::size_t seat) {
      for (std::size_t index = next++; index < count; index = next++) task(cores_[seat], index);
    });
  }

  void merge_gpu_groups() {
    const std::vector<std::span<const word>> slices = on_gpu_->slices();
    if (slices.empty()) return;
    const bool keep = shared_->may_keep_distinct();
    if (keep) shared_->expect_kept(on_gpu_->counts().groups);
    share_among_cores(slices.size(), [&](core& self, std::size_t index) {
      const entry_block copy{self.pool.allocate(slices[index].size()), slices[index].size()};
      gpu::copy_to_host(ctx_.gpu(), copy.space.data(), slices[index].data(),
                        slices[index].size_bytes());
      if (keep) return shared_->keep(copy.entries());
      self.inlet.add(copy.entries());
      self.pool.release(copy.space);
    });
    ctx_.threads().for_each(cores_.size(), [&](std::size_t seat) { cores_[seat].inlet.flush(); });
  }

  context_state& ctx_;
  const combiner combiner_;
  std::shared_ptr<std::deque<memory_pool>> pools_ = std::make_shared<std::deque<memory_pool>>();
  std::unique_ptr<partitions> shared_;
  std::deque<core> cores_;
  std::unique_ptr<gpu::combining_sink> on_gpu_;
};

}  // namespace

group_set map_and_combine(const erased_job& job, const job_input& records, repeated_keys repeats,
                          const context& ctx) {
  return combining_run(job, records, repeats, ctx).merge();
}

shared_result run_combining(const erased_job& job, const job_input& records, const context& ctx) {
  combining_run run(job, records, repeated_keys::allowed, ctx);
  gpu::combining_sink* on_gpu = run.gpu_alone();
  group_set groups = on_gpu != nullptr ? group_set{{}, {}, 0, {}, run.stats} : run.merge();
  groups.combine_repeat = [&](entry_match match) { job.combine(job.job, job.format, {&match, 1}); };

  const stopwatch ordering;
  table ordered = on_gpu != nullptr ? on_gpu->ordered()
                                    : order_by_key(groups, job, context_state::of(ctx).threads());
  const device where = on_gpu != nullptr ? device::gpu : device::cpu;
  groups.stats.phases.push_back({.phase = "order",
                                 .device = where,
                                 .seconds = ordering.seconds(),
                                 .groups = ordered.view.size});
  return std::make_shared<const result_body>(std::move(ordered), where, groups.stats, ctx);
}

}  // namespace twinfold::detail
