#include "query/query_run.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/clock.hpp"
#include "core/text.hpp"
#include "engine/scan/map_input.hpp"
#include "query/finish/ordered_groups.hpp"
#include "query/finish/report_body.hpp"

namespace twinfold::detail {

erased_job merging_job(const state_layout& layout) {
  return {.job = &layout,
          .size = sizeof layout,
          .kernels = nullptr,
          .format = layout.format(),
          .combine = [](const void* job, entry_format /*format*/,
                        std::span<const entry_match> matches) {
            static_cast<const state_layout*>(job)->merge(matches);
          }};
}

bool can_read_again(const input_plan& plan) {
  return plan.is_parquet() || std::ranges::none_of(plan.sources, [](const source& origin) {
           return is_standard_input(origin) || !probe_size(origin);
         });
}

query_run::query_run(std::shared_ptr<const group_query> query, const run_scope& scope)
    : query_(std::move(query)), scope_(scope), merging_(merging_job(query_->layout())) {
  const auto map_all_rows = [&] {
    map_input({.plan = &query_->input()}, scope,
              [this](split_source& records) { return map(records); });
  };
  map_all_rows();
  if (!would_finish_sooner_on_gpu()) return;
  prefers_gpu_ = true;
  scope.stats() = {};
  map_all_rows();
}

// The host must order all groups if it has any. Where they are very many, it is quicker to read the
// input again, for the GPU alone.
bool query_run::would_finish_sooner_on_gpu() const {
  // Measured on an H200 with 16 cores: what a group costs a core more than it costs the GPU.
  constexpr double seconds_per_group = 400e-9;
  constexpr std::size_t device_bytes_per_input_byte = 8;
  const context_options& options = scope_.ctx().options();
  const input_plan& plan = query_->input();
  if (!on_gpu_ || options.device != device::automatic || options.sort_on_cpu ||
      query_->shape().is_for_host() || !scope_.is_alone() || groups_.value().size() == 0 ||
      !scope_.stats().gpu_problem.empty())
    return false;
  const phase_statistics on_cpu = scope_.stats().of("map", device::cpu);
  const phase_statistics on_gpu = scope_.stats().of("map", device::gpu);
  const auto groups = static_cast<double>(std::max(on_cpu.groups, on_gpu.groups));
  if (groups * seconds_per_group < on_cpu.seconds * options.threads || !can_read_again(plan))
    return false;
  scope_.state().gpu();
  return on_gpu_->has_room_for(device_bytes_per_input_byte * (on_cpu.bytes + on_gpu.bytes));
}

statistics query_run::map(split_source& records) {
  on_gpu_.reset();
  for_gpu_.clear();
  cores_.clear();
  groups_.emplace(merging_, scope_);
  if (cpu::row_shuffle::suits(*query_, scope_))
    shuffle_.emplace(*query_, scope_, cpu::aggregating_sink::limits_for(scope_.budget(), true));
  statistics stats = map_all(true, records, *this, "map", scope_.state());
  const stopwatch finishing;
  finish_shuffle();
  for (phase_statistics& each : stats.phases) {
    if (each.device != device::cpu) continue;
    each.seconds += finishing.seconds();
    each.groups = groups_->shared().size();
  }
  return stats;
}

void query_run::finish_shuffle() {
  if (!shuffle_) return;
  scope_.threads().for_each(cores_.size(), [&](std::size_t worker_index) {
    for (std::size_t index = worker_index; index < shuffle_->size(); index += cores_.size())
      cores_[worker_index].finish_partition(index);
  });
}

cpu::sink& query_run::add_core() {
  partitioned_groups::entrance& way_in = groups_.value().add_entrance();
  return cores_.emplace_back(*query_, way_in.inlet, way_in.overflow, scope_.budget(),
                             shuffle_ ? &*shuffle_ : nullptr, cores_.size());
}

gpu::sink& query_run::add_gpu() {
  on_gpu_ = gpu::make_aggregator(*query_, scope_, [this] {
    if (for_gpu_.empty()) {
      partitioned_groups::entrance& way_in = groups_.value().add_entrance();
      for_gpu_.emplace_back(*query_, way_in.inlet, way_in.overflow, scope_.budget());
    }
    take_from_gpu(for_gpu_, 1);
  });
  return *on_gpu_;
}

void query_run::take_from_gpu(std::deque<cpu::aggregating_sink>& takers, std::size_t count) {
  share_tasks(on_gpu_->prepare_slices(), count, scope_.threads(), [&](std::size_t worker_index) {
    scope_.state().gpu();
    return [&, worker_index](std::size_t slice) {
      on_gpu_->send_slice(slice, takers[worker_index].output());
    };
  });
  scope_.threads().for_each(
      count, [&](std::size_t worker_index) { takers[worker_index].output().flush(); });
}

std::vector<content_sample> query_run::samples() const {
  std::vector<content_sample> all =
      on_gpu_ ? on_gpu_->samples() : std::vector<content_sample>(query_->sampled_columns().size());
  for (std::size_t i = 0; i < all.size(); ++i) {
    for (const cpu::aggregating_sink& core : cores_) all[i].add(core.samples()[i]);
    std::vector<std::string> own;
    for (const auto& [bucket, cell] : all[i].cells()) own.push_back(cell);
    for (const std::string& cell : gather_lists(scope_.ranks(), own)) all[i].offer(cell);
  }
  return all;
}

bool query_run::has_rows() const {
  const statistics& stats = scope_.stats();
  return is_true_of_any(
      scope_.ranks(), stats.of("map", device::cpu).pairs + stats.of("map", device::gpu).pairs != 0);
}

void query_run::remark_on_lookups() const {
  for (std::size_t i = 0; i < query_->lookups().size(); ++i) {
    std::size_t own = 0;
    for (const cpu::aggregating_sink& core : cores_) own += core.unmatched()[i];
    if (const std::size_t rows = total_of(scope_.ranks(), own); rows != 0)
      scope_.stats().warnings.push_back(
          fmt::format("{} had no match in {}, and got missing values. Keys must match exactly, in "
                      "their case and spaces.",
                      counted(rows, "row"), printable(query_->lookups()[i].name())));
  }
}

finished_result query_run::finish_on_host() {
  partitioned_groups& partitioned = groups_.value();
  const stopwatch merging;
  group_set groups;
  scope_.work_apart([&](const auto& /*is_stopped*/) {
    if (on_gpu_) {
      while (cores_.size() < scope_.threads().size()) add_core();
      take_from_gpu(cores_, cores_.size());
      on_gpu_.reset();
    }
    groups =
        partitioned.finish(query_->order().is_usual() || !query_->layout().collected().empty());
  });
  if (!scope_.is_alone() || !partitioned.each_key_is_once())
    groups.combine_repeat = [&layout = query_->layout()](entry_match match) {
      layout.merge({&match, 1});
    };
  const std::size_t longest = partitioned.longest_entry();
  for_gpu_.clear();
  cores_.clear();
  shuffle_.reset();
  groups_.reset();
  scope_.make_room_for_entry(longest);
  const std::size_t entries = groups.size;
  scope_.stats().phases.push_back(
      {.phase = "merge", .seconds = merging.seconds(), .groups = entries});

  const stopwatch ordering;
  finished_result result = order_groups(std::move(groups), *query_, merging_, scope_);
  scope_.stats().phases.push_back(
      {.phase = "order", .seconds = ordering.seconds(), .groups = entries});
  return result;
}

report query_run::finish() && {
  finished_result result{nullptr, query_->columns()};
  if (on_gpu_ && scope_.is_alone() && !query_->shape().is_for_host() &&
      groups_.value().size() == 0 && !scope_.ctx().options().sort_on_cpu) {
    const stopwatch ordering;
    scope_.state().gpu();
    result.parts = on_gpu_->finish();
    if (result.parts)
      scope_.stats().phases.push_back({.phase = "order",
                                       .device = device::gpu,
                                       .seconds = ordering.seconds(),
                                       .groups = on_gpu_->counts().groups});
  }
  if (!result.parts) result = finish_on_host();
  return report(std::make_shared<const report_body>(
      report_body{scope_, scope_.conclude(), query_, std::move(result)}));
}

}  // namespace twinfold::detail
