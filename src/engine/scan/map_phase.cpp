#include "engine/scan/map_phase.hpp"

#include <atomic>
#include <utility>

#include "core/clock.hpp"
#include "core/text.hpp"

namespace twinfold::detail {
namespace {

class map_phase {
 public:
  map_phase(bool has_kernels, split_source& records, sink_maker& sinks, context_state& ctx)
      : has_kernels_(has_kernels),
        splits_(records),
        sinks_(sinks),
        ctx_(ctx),
        options_(ctx.options()),
        sizes_(choose_chunk_sizes(options_, ctx.budget(), records.size())) {
    // A short input is not worth waking threads for.
    const std::size_t count = std::min(std::size_t{options_.threads},
                                       records.size().value_or(~0U) / sizes_.cpu_alone + 1);
    for (std::size_t worker_index = 0; worker_index < count; ++worker_index)
      workers_.push_back({worker_index, sinks.add_core()});
    records.prepare(count, sizes_);
  }

  statistics run(const char* name) {
    if (const std::string reason = sinks_.why_only_cores(); !reason.empty())
      leave_gpu_out(reason);
    else if (sinks_.prefers_gpu())
      use_gpu([this] { start_gpu(); });
    else if (is_split_fixed())
      start_gpu();
    for_each_worker([this](worker& self) { work(self); });
    phase_statistics on_cpu{name, device::cpu,
                            clock_.seconds() - (is_split_fixed() ? gpu_ready_at_ : 0)};
    statistics stats;
    if (gpu_) ctx_.gpu();
    splits_.conclude(stats);
    stats.gpu_problem = gpu_problem_;
    const std::optional<phase_statistics> on_gpu = conclude_gpu(name, stats);

    const stopwatch finishing;
    std::atomic<std::uint64_t> pairs = 0;
    for_each_worker([&](worker& self) { pairs += self.sink.finish(); });
    on_cpu.seconds += finishing.seconds();
    on_cpu.pairs = pairs;
    for (const worker& each : workers_) {
      on_cpu.bytes += each.bytes;
      on_cpu.records += each.records;
    }
    if ((options_.device != device::gpu && !home_gpu_) || on_cpu.records != 0)
      stats.phases.push_back(on_cpu);
    if (on_gpu) stats.phases.push_back(*on_gpu);
    return stats;
  }

 private:
  bool is_split_fixed() const {
    return options_.device == device::gpu || options_.gpu_share || home_gpu_ ||
           sinks_.prefers_gpu();
  }

  void for_each_worker(auto&& task) {
    ctx_.threads().for_each(workers_.size(), [&](std::size_t index) { task(workers_[index]); });
  }

  void work(worker& self) {
    try {
      do {
        if (wants_gpu()) use_gpu([this] { start_gpu(); });
        if (const auto done = splits_.so_far()) ctx_.report(*done);
      } while (goes_to_gpu(self) ? splits_.feed_gpu(self, *gpu_) : map_on_core(self));
    } catch (...) {
      splits_.fail(std::current_exception());
    }
  }

  /// True for just one worker, which starts the GPU while the others go on.
  bool wants_gpu() {
    if (gpu_was_tried_ || options_.device == device::cpu) return false;
    if (options_.device == device::automatic) {
      const cpu_pace pace = pace_.pace(workers_.size(), splits_.size());
      if (!has_kernels_ || !gpu_would_pay(pace, gpu_was_started_)) return false;
    }
    return !gpu_was_tried_.exchange(true);
  }

  void check_host_has_room() const {
    const std::size_t needed = gpu::host_memory_for(options_.threads);
    if (!gpu_was_started_ && ctx_.budget().room() / 2 < needed)
      throw device_error("no GPU was looked for, since --memory does not leave the " +
                             size_text(needed) + " that one takes of the host's",
                         "");
  }

  /// Runs a step that readies the GPU. Only `device::automatic` goes on where that fails.
  bool use_gpu(auto&& step) {
    try {
      step();
      return true;
    } catch (const device_error& failure) {
      if (options_.device != device::automatic) throw;
      if (!gpu_has_failed_.exchange(true)) gpu_problem_ = failure.cause();
      return false;
    }
  }

  void leave_gpu_out(const std::string& reason) {
    gpu_was_tried_ = true;
    if (options_.device == device::cpu) return;
    if (options_.device != device::automatic)
      ctx_.gpu(home_gpu_);  // It throws where there is none.
    gpu_problem_ = reason;
  }

  void start_gpu() {
    gpu_was_tried_ = true;
    const stopwatch starting;
    if (options_.device == device::automatic && !home_gpu_) check_host_has_room();
    gpu::session& session = ctx_.gpu(home_gpu_);
    if (!has_kernels_)
      throw device_error("this job was not compiled for the GPU",
                         "Name it in a call of twinfold_add_jobs in CMakeLists.txt.");
    gpu::mapper::settings settings = splits_.gpu_settings();
    settings.starts_afresh = options_.device != device::automatic;
    gpu_sink_ = &sinks_.add_gpu();
    gpu_ = gpu::make_mapper(session, *gpu_sink_, settings);
    gpu_start_seconds_ = starting.seconds();
    gpu_ready_at_ = clock_.seconds();
    gpu_is_ready_ = true;
  }

  bool goes_to_gpu(worker& self) {
    if (!gpu_is_ready_ || gpu_has_failed_ || gpu_->is_retired()) return false;
    if (options_.gpu_share && !home_gpu_ && !is_gpu_turn(turns_++, *options_.gpu_share))
      return false;
    bool is_needed = false;
    const auto join = [&] {
      if (!std::exchange(self.knows_gpu, true)) ctx_.gpu();
      is_needed = splits_.join_gpu(self, *gpu_);
    };
    return use_gpu(join) && (is_split_fixed() || is_needed);
  }

  bool map_on_core(worker& self) {
    const stopwatch working;
    const auto done = splits_.map_on_core(self, gpu_is_ready_ ? sizes_.with_gpu : sizes_.cpu_alone);
    if (!done || done->bytes == 0) return done.has_value();
    const double seconds = working.seconds();
    pace_.add(done->bytes, seconds, done->reading_seconds, self.seconds_worked);
    self.seconds_worked += seconds;
    return true;
  }

  std::optional<phase_statistics> conclude_gpu(const char* name, statistics& stats) {
    if (!gpu_) return std::nullopt;
    const gpu::mapper::summary done = gpu_->conclude();
    if (done.kept) splits_.keep(done.kept);
    stats.phases.push_back({"start", device::gpu, gpu_start_seconds_});
    stats.bare_rows += done.bare_rows;
    if (!done.why_retired.empty()) stats.gpu_problem = done.why_retired;
    const phase_statistics& counts = gpu_sink_->counts();
    return phase_statistics{name,         device::gpu,    clock_.seconds() - gpu_ready_at_,
                            done.bytes,   counts.records, counts.pairs,
                            counts.groups};
  }

  const bool has_kernels_;
  split_source& splits_;
  sink_maker& sinks_;
  context_state& ctx_;
  const context_options& options_;
  const chunk_sizes sizes_;
  const std::optional<int> home_gpu_ = splits_.home_gpu();
  const stopwatch clock_;
  pace_meter pace_;
  std::vector<worker> workers_;

  const bool gpu_was_started_ = ctx_.gpu_is_started();
  std::atomic<bool> gpu_was_tried_ = false;
  std::atomic<bool> gpu_is_ready_ = false;
  std::atomic<bool> gpu_has_failed_ = false;
  std::atomic<std::uint64_t> turns_ = 0;
  std::string gpu_problem_;
  double gpu_start_seconds_ = 0;
  double gpu_ready_at_ = 0;
  gpu::sink* gpu_sink_ = nullptr;
  std::unique_ptr<gpu::mapper> gpu_;
};

}  // namespace

statistics map_all(bool has_kernels, split_source& records, sink_maker& sinks, const char* name,
                   context_state& ctx) {
  return map_phase(has_kernels, records, sinks, ctx).run(name);
}

void blame_record(std::size_t index, const emit_buffer& buffer) {
  if (buffer.is_making_room) throw;
  try {
    throw;
  } catch (record_fault& fault) {
    fault.record = index;
    throw;
  } catch (const std::bad_alloc&) {
    throw;
  } catch (const std::exception& thrown) {
    throw record_fault{nullptr, {}, thrown.what(), {}, index, std::current_exception()};
  } catch (...) {
    throw record_fault{nullptr, {}, "the job threw", {}, index, std::current_exception()};
  }
}

}  // namespace twinfold::detail
