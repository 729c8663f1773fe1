// A run of a job that combines: each device holds one entry for a key, and at the end the GPU's
// join the CPU's in the partitions.
#include <algorithm>
#include <deque>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/clock.hpp"
#include "engine/aggregate/cpu/combining_sink.hpp"
#include "engine/aggregate/partitioned_groups.hpp"
#include "engine/result_body.hpp"
#include "engine/scan/map_input.hpp"
#include "engine/scan/map_phase.hpp"
#include "engine/sort/order_by_key.hpp"

namespace twinfold::detail {
namespace {

/// One rank's map.
class combining_run final : public sink_maker {
 public:
  combining_run(const erased_job& job, const run_scope& scope)
      : ctx_(scope.state()), groups_(job, scope) {}

  statistics map(split_source& records) {
    statistics stats = map_all(groups_.with().job.kernels != nullptr, records, *this, "map", ctx_);
    if (for_gpu_) for_gpu_->inlet.flush();
    for (phase_statistics& each : stats.phases)
      if (each.device == device::cpu) each.groups = groups_.shared().size();
    return stats;
  }

  std::size_t longest_entry() const { return groups_.longest_entry(); }

  /// Nothing unless the GPU holds all groups, and has room to sort them as the host has to hold
  /// them.
  std::optional<table> order_on_gpu() {
    const context_options& options = ctx_.options();
    if (options.device != device::gpu || options.sort_on_cpu || groups_.size() != 0 ||
        !has_room_for(on_gpu_->slices()))
      return std::nullopt;
    try {
      return on_gpu_->ordered();
    } catch (const gpu::out_of_memory&) {
      return std::nullopt;
    }
  }

  group_set merge(statistics& stats) {
    const stopwatch merging;
    if (on_gpu_) merge_gpu_groups();
    group_set groups = groups_.finish(true);
    stats.phases.push_back({.phase = "merge", .seconds = merging.seconds(), .groups = groups.size});
    return groups;
  }

 private:
  struct alignas(64) core {
    explicit core(partitioned_groups& groups) : core(groups.with(), groups.add_entrance()) {}
    core(const combiner& with, partitioned_groups::entrance& way_in)
        : pool(way_in.pool), inlet(way_in.inlet), sink(with, inlet, pool) {}

    memory_pool& pool;
    partitions::inlet& inlet;
    cpu::combining_sink sink;
  };

  cpu::sink& add_core() override { return cores_.emplace_back(groups_).sink; }

  gpu::sink& add_gpu() override {
    for_gpu_.emplace(groups_);
    on_gpu_ = gpu::make_combining_sink(groups_.with(), [this] {
      for (const auto slice : on_gpu_->slices()) take_slice(slice, *for_gpu_, false);
    });
    return *on_gpu_;
  }

  void share_among_cores(std::size_t count, auto&& task) {
    share_tasks(count, cores_.size(), ctx_.threads(), [&](std::size_t worker_index) {
      return [&, worker_index](std::size_t index) { task(cores_[worker_index], index); };
    });
  }

  bool has_room_for(std::span<const std::span<const word>> slices) const {
    std::size_t bytes = 0;
    for (const auto slice : slices) bytes += slice.size_bytes();
    return bytes <= ctx_.budget().room();
  }

  void take_slice(std::span<const word> slice, core& self, bool keep) {
    const entry_block copy{self.pool.allocate(slice.size()), slice.size()};
    gpu::copy_to_host(ctx_.gpu(), copy.space.data(), slice.data(), slice.size_bytes());
    if (keep) return groups_.shared().keep(copy.entries());
    self.inlet.add(copy.entries());
    self.pool.release(copy.space);
  }

  void merge_gpu_groups() {
    ctx_.gpu();
    const std::vector<std::span<const word>> slices = on_gpu_->slices();
    if (slices.empty()) return;
    const bool keep = groups_.shared().may_keep_distinct() && has_room_for(slices);
    if (keep) groups_.shared().expect_kept(on_gpu_->counts().groups);
    share_among_cores(slices.size(), [&](core& self, std::size_t index) {
      take_slice(slices[index], self, keep);
    });
    ctx_.threads().for_each(cores_.size(),
                            [&](std::size_t worker_index) { cores_[worker_index].inlet.flush(); });
  }

  context_state& ctx_;
  partitioned_groups groups_;
  std::deque<core> cores_;
  std::optional<core> for_gpu_;  // Takes the groups of a GPU that is full.
  std::unique_ptr<gpu::combining_sink> on_gpu_;
};

shared_result combine_in(const run_scope& scope, const erased_job& job, const job_input& records) {
  std::unique_ptr<combining_run> run;
  map_input(records, scope, [&](split_source& share) {
    run.reset();
    run = std::make_unique<combining_run>(job, scope);
    return run->map(share);
  });
  stopwatch ordering;
  std::optional<table> ordered = scope.is_alone() ? run->order_on_gpu() : std::nullopt;
  const device where = ordered ? device::gpu : device::cpu;
  if (!ordered) {
    group_set groups;
    scope.work_apart([&](const auto& /*is_stopped*/) { groups = run->merge(scope.stats()); });
    scope.make_room_for_entry(std::exchange(run, nullptr)->longest_entry());
    groups.combine_repeat = [&](entry_match match) {
      job.combine(job.job, job.format, {&match, 1});
    };
    ordering = {};
    ordered = order_by_key(std::move(groups), job, scope);
  }
  scope.stats().phases.push_back({.phase = "order",
                                  .device = where,
                                  .seconds = ordering.seconds(),
                                  .groups = ordered->view.size});
  return std::make_shared<const result_body>(std::move(*ordered), where, scope.conclude(),
                                             scope.ctx());
}

}  // namespace

shared_result run_combining(const erased_job& job, const job_input& records, const context& ctx) {
  const run_scope scope(ctx);
  return scope.together([&] { return combine_in(scope, job, records); });
}

}  // namespace twinfold::detail
