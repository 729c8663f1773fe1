// The runs of jobs that keep all they emit. Each device holds its own pairs, in blocks that know
// their places in the input, and groups them itself; the two sides' groups are then merged. Pairs
// that outgrow memory go to disk, and are then grouped a slab at a time, as are those of ranks.
#include <deque>
#include <future>
#include <utility>

#include "cluster/watch.hpp"
#include "core/clock.hpp"
#include "engine/collect/cpu/collector.hpp"
#include "engine/collect/cpu/grouping.hpp"
#include "engine/result_body.hpp"
#include "engine/scan/map_input.hpp"
#include "engine/scan/map_phase.hpp"
#include "engine/spill/table_builder.hpp"
#include "engine/spill/value_runs.hpp"

namespace twinfold::detail {
namespace {

using gpu::pair_extent;

/// Numbers the blocks of two lists, each in input order, as one.
void assign_turns(pair_list& some, pair_list& others) {
  auto a = some.blocks.begin();
  auto b = others.blocks.begin();
  for (std::uint32_t turn = 0; a != some.blocks.end() || b != others.blocks.end(); ++turn)
    (b == others.blocks.end() || (a != some.blocks.end() && a->order < b->order) ? a++ : b++)
        ->turn = turn;
}

struct made_table {
  table made;
  phase_statistics phase;
};

made_table timed(const char* name, device where, auto&& make) {
  const stopwatch making;
  table made = make();
  const phase_statistics phase{.phase = name,
                               .device = where,
                               .seconds = making.seconds(),
                               .pairs = made.extent.pairs,
                               .groups = made.view.groups != nullptr ? made.view.size : 0};
  return {std::move(made), phase};
}

/// One rank's map, and what becomes of its pairs.
class collecting_run final : public sink_maker {
 public:
  collecting_run(const erased_job& job, const run_scope& scope)
      : job_(job),
        scope_(scope),
        state_(scope.state()),
        on_host_{job.pairs},
        spilled_(job.pairs, scope) {}

  statistics map(split_source& records, const char* phase) {
    statistics stats = map_all(job_.kernels != nullptr, records, *this, phase, state_);
    for (cpu::collector& core : cores_) on_host_.append(core.take());
    on_host_.put_in_input_order();
    if (on_gpu_) on_gpu_->pairs().put_in_input_order();
    if (on_gpu_ && on_gpu_->pairs().blocks.empty()) on_gpu_.reset();
    return stats;
  }

  made_table join() {
    made_table joined;
    scope_.work_apart([&](const auto& /*is_stopped*/) { joined = join_own(); });
    return joined;
  }

  made_table group() {
    if (scope_.is_alone() && has_room_for(bytes_to_group(extent()))) return group_in_memory();
    return timed("group", device::cpu, [&] {
      value_runs runs(job_, scope_);
      scope_.work_apart([&](const std::atomic<bool>& is_stopped) { add_own_to(runs, is_stopped); });
      return std::move(runs).group();
    });
  }

 private:
  cpu::sink& add_core() override { return cores_.emplace_back(job_, state_.budget(), spilled_); }
  gpu::sink& add_gpu() override {
    return *(on_gpu_ = gpu::make_collecting_sink(job_, [this] { take_gpu_pairs(); }));
  }

  pair_extent extent() const {
    pair_extent all = on_host_.extent();
    return on_gpu_ ? all += on_gpu_->pairs().extent() : all;
  }

  /// Beyond the pairs themselves, where all keys differ.
  std::size_t bytes_to_group(pair_extent pairs) const {
    return table_bytes(pairs, job_.pairs) + pairs.key_bytes + 16 * pairs.pairs;
  }

  bool has_room_for(std::size_t bytes) const {
    return spilled_.is_empty() && bytes <= state_.budget().room();
  }

  void take_gpu_pairs() {
    const pair_list& pairs = on_gpu_->pairs();
    if (table_bytes(pairs.extent(), job_.pairs) <= state_.budget().room())
      on_host_.append(copy_to_host(pairs, state_));
    else
      spilled_.add(pairs, device::gpu);
  }

  void leave_gpu() {
    if (!on_gpu_) return;
    state_.gpu();
    on_gpu_->hand_over();
    on_gpu_.reset();
    on_host_.put_in_input_order();
  }

  void spill_all() { spilled_.add(std::exchange(on_host_, {job_.pairs})); }

  /// What `step` makes on the GPU. Where it runs out of memory the pairs are still there, at the
  /// cost of keeping them meanwhile; only a run that asked for a GPU does without that.
  std::optional<made_table> try_on_gpu(const char* name, auto&& step) {
    state_.gpu();
    const bool is_asked_for = state_.options().device != device::automatic;
    pair_list kept = is_asked_for ? pair_list{job_.pairs} : on_gpu_->pairs();
    try {
      return timed(name, device::gpu, step);
    } catch (const gpu::out_of_memory&) {
      if (is_asked_for) throw;
      on_gpu_->pairs() = std::move(kept);
      return std::nullopt;
    }
  }

  made_table join_own() {
    const auto has_room = [&] { return has_room_for(table_bytes(extent(), job_.pairs)); };
    if (on_gpu_ && on_host_.blocks.empty() && state_.options().device == device::gpu &&
        has_room() && on_gpu_->can_join())
      return *try_on_gpu("order", [&] { return on_gpu_->joined(); });
    return timed("order", device::cpu, [&] {
      leave_gpu();
      if (has_room()) return join_blocks(on_host_, state_.threads());
      spill_all();
      table_builder builder({job_.pairs}, table_bytes(spilled_.extent(), job_.pairs), scope_);
      spilled_.for_each_slab(
          [&](pair_extent slab) {
            return table_bytes(slab, job_.pairs) <= state_.budget().scratch_per_thread();
          },
          [&](const pair_list& slab) {
            for (const pair_block& block : slab.blocks) builder.add(block);
          });
      return builder.finish();
    });
  }

  void add_own_to(value_runs& runs, const std::atomic<bool>& is_stopped) {
    const auto add = [&](pair_list slab) {
      if (is_stopped) throw stopped_by_other_rank();
      runs.add(cpu::group_pairs(std::move(slab), job_.order, false, state_.threads()).view);
    };
    leave_gpu();
    if (has_room_for(2 * bytes_to_group(extent()))) return add(std::move(on_host_));
    spill_all();
    // The runs get what is left, and then go to disk.
    memory_budget& budget = state_.budget();
    const memory_claim for_slabs(budget, budget.room());
    const std::size_t most = for_slabs.size() + budget.scratch_per_thread() / 2;
    spilled_.for_each_slab(
        [&](pair_extent slab) {
          return table_bytes(slab, job_.pairs) + bytes_to_group(slab) <= most;
        },
        add);
  }

  made_table group_in_memory() {
    if (on_gpu_ && (state_.options().sort_on_cpu || !on_gpu_->can_group())) return group_on_host();
    if (!on_gpu_) return group_on_cpu(false);
    const auto group_on_gpu = [&](bool with_turns) {
      return try_on_gpu("group", [&] { return on_gpu_->grouped(with_turns); });
    };
    if (on_host_.blocks.empty()) {
      std::optional<made_table> grouped = group_on_gpu(false);
      return grouped ? std::move(*grouped) : group_on_host();
    }

    assign_turns(on_host_, on_gpu_->pairs());
    auto gpu_side = std::async(beside_or_in_turn, group_on_gpu, true);
    made_table from_cpu = group_on_cpu(true);
    std::optional<made_table> from_gpu = gpu_side.get();
    if (!from_gpu) {
      on_host_ = copy_to_host(on_gpu_->pairs(), state_);
      from_gpu = group_on_cpu(true);
    }
    std::vector<phase_statistics>& phases = scope_.stats().phases;
    phases.insert(phases.end(), {from_cpu.phase, from_gpu->phase});
    return timed("merge", device::cpu, [&] {
      if (from_gpu->phase.device == device::gpu)
        from_gpu->made = copy_to_host(from_gpu->made, state_);
      return cpu::merge_groups(std::move(from_cpu.made), std::move(from_gpu->made), job_.order,
                               state_.threads());
    });
  }

  made_table group_on_host() {
    leave_gpu();
    return group();
  }

  made_table group_on_cpu(bool with_turns) {
    return timed("group", device::cpu, [&] {
      return cpu::group_pairs(std::move(on_host_), job_.order, with_turns, state_.threads());
    });
  }

  const erased_job& job_;
  const run_scope& scope_;
  context_state& state_;
  pair_list on_host_;
  spilled_pairs spilled_;
  std::deque<cpu::collector> cores_;
  std::unique_ptr<gpu::collecting_sink> on_gpu_;
};

std::unique_ptr<collecting_run> collect(const erased_job& job, const job_input& records,
                                        const run_scope& scope,
                                        std::optional<plain_order> keys = {}) {
  std::unique_ptr<collecting_run> run;
  const auto map = [&](split_source& share) {
    run.reset();
    run = std::make_unique<collecting_run>(job, scope);
    return run->map(share, keys ? "reduce" : "map");
  };
  map_input(records, scope, map, keys);
  return run;
}

shared_result result_of(made_table last, const run_scope& scope, bool is_final = true) {
  scope.stats().phases.push_back(last.phase);
  return std::make_shared<const result_body>(std::move(last.made), last.phase.device,
                                             is_final ? scope.conclude() : statistics(),
                                             scope.ctx());
}

}  // namespace

shared_result run_map_only(const erased_job& job, const job_input& records, const context& ctx) {
  const run_scope scope(ctx);
  return scope.together([&] { return result_of(collect(job, records, scope)->join(), scope); });
}

shared_result run_grouping(const erased_job& job, const job_input& records, const context& ctx) {
  const run_scope scope(ctx);
  return scope.together([&] { return result_of(collect(job, records, scope)->group(), scope); });
}

shared_result run_reducing(const erased_job& job, const erased_job& reduce,
                           const job_input& records, const context& ctx) {
  const run_scope scope(ctx);
  return scope.together([&] {
    shared_result groups = result_of(collect(job, records, scope)->group(), scope, false);
    const auto reducing = collect(reduce, {.earlier = groups.get()}, scope, job.order.plain);
    groups.reset();
    return result_of(reducing->join(), scope);
  });
}

}  // namespace twinfold::detail
