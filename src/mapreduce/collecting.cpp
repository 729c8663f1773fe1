// The runs of jobs that keep all they emit. Each device holds its own pairs, in blocks that know
// their places in the input, and groups them itself; the two sides' groups are then merged.
#include <deque>
#include <future>
#include <utility>

#include "core/clock.hpp"
#include "mapreduce/cpu/collector.hpp"
#include "mapreduce/cpu/grouping.hpp"
#include "mapreduce/map_phase.hpp"
#include "mapreduce/result_body.hpp"

namespace twinfold::detail {
namespace {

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

class collecting_run final : sink_maker {
 public:
  collecting_run(const erased_job& job, supply& records, const char* phase, const context& ctx)
      : job_(job), ctx_(ctx), state_(context_state::of(ctx)), on_host_{job.pairs} {
    stats_ = map_all(job, records, *this, phase, state_);
    for (cpu::collector& core : cores_) on_host_.append(core.take());
    on_host_.put_in_input_order();
    if (on_gpu_) on_gpu_->pairs().put_in_input_order();
    if (on_gpu_ && on_gpu_->pairs().blocks.empty()) on_gpu_.reset();
  }

  /// Puts the statistics of the run that this one continues before its own.
  void follow(statistics earlier) {
    for (const phase_statistics& each : stats_.phases)
      if (each.phase != "start" || earlier.of("start", device::gpu).seconds == 0)
        earlier.phases.push_back(each);
    if (!stats_.gpu_problem.empty()) earlier.gpu_problem = stats_.gpu_problem;
    stats_ = std::move(earlier);
  }

  shared_result join() {
    if (on_gpu_ && on_host_.blocks.empty() && ctx_.options().device == device::gpu)
      return finish(timed("order", device::gpu, [&] { return on_gpu_->joined(); }));
    return finish(timed("order", device::cpu, [&] {
      fetch_gpu_pairs();
      return join_blocks(on_host_, state_.threads());
    }));
  }

  shared_result group() {
    if (on_gpu_ && (ctx_.options().sort_on_cpu || !on_gpu_->can_group())) fetch_gpu_pairs();
    if (!on_gpu_) return finish(group_on_cpu(false));
    if (on_host_.blocks.empty()) return finish(group_on_gpu(false));

    assign_turns(on_host_, on_gpu_->pairs());
    std::future<made_table> gpu_side =
        std::async(std::launch::async, [&] { return group_on_gpu(true); });
    made_table from_cpu = group_on_cpu(true);
    made_table from_gpu = gpu_side.get();
    stats_.phases.insert(stats_.phases.end(), {from_cpu.phase, from_gpu.phase});
    return finish(timed("merge", device::cpu, [&] {
      from_gpu.made = copy_to_host(from_gpu.made, state_);
      return cpu::merge_groups(std::move(from_cpu.made), std::move(from_gpu.made), job_.order,
                               state_.threads());
    }));
  }

 private:
  cpu::sink& add_core() override { return cores_.emplace_back(job_); }
  gpu::sink& add_gpu() override { return *(on_gpu_ = gpu::make_collecting_sink(job_)); }

  void fetch_gpu_pairs() {
    if (!on_gpu_) return;
    on_host_.append(copy_to_host(on_gpu_->pairs(), state_));
    on_host_.put_in_input_order();
    on_gpu_.reset();
  }

  made_table group_on_cpu(bool with_turns) {
    return timed("group", device::cpu, [&] {
      return cpu::group_pairs(std::move(on_host_), job_.order, with_turns, state_.threads());
    });
  }
  made_table group_on_gpu(bool with_turns) {
    return timed("group", device::gpu, [&] { return on_gpu_->grouped(with_turns); });
  }

  shared_result finish(made_table last) {
    stats_.phases.push_back(last.phase);
    return std::make_shared<const result_body>(std::move(last.made), last.phase.device,
                                               std::move(stats_), ctx_);
  }

  const erased_job& job_;
  const context& ctx_;
  context_state& state_;
  statistics stats_;
  std::deque<cpu::collector> cores_;
  pair_list on_host_;
  std::unique_ptr<gpu::collecting_sink> on_gpu_;
};

}  // namespace

shared_result run_map_only(const erased_job& job, const job_input& records, const context& ctx) {
  return collecting_run(job, *supply_of(records, ctx), "map", ctx).join();
}

shared_result run_grouping(const erased_job& job, const job_input& records, const context& ctx) {
  return collecting_run(job, *supply_of(records, ctx), "map", ctx).group();
}

shared_result run_reducing(const erased_job& job, const erased_job& reduce,
                           const job_input& records, const context& ctx) {
  shared_result groups = run_grouping(job, records, ctx);
  collecting_run reducing(reduce, *supply_result(*groups, ctx.options(), job.order.plain), "reduce",
                          ctx);
  reducing.follow(groups->stats());
  groups.reset();
  return reducing.join();
}

}  // namespace twinfold::detail
