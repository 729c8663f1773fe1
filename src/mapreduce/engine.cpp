// A run: workers take chunks until the queue is empty, each for its own core or for the GPU, and
// then what both devices hold is merged in the partitions.
#include "twinfold/mapreduce/detail/engine.hpp"

#include <atomic>
#include <random>

#include "core/clock.hpp"
#include "core/context_state.hpp"
#include "io/chunk_queue.hpp"
#include "mapreduce/cpu/mapper.hpp"
#include "mapreduce/gpu_mapper.hpp"
#include "mapreduce/sharing.hpp"

namespace twinfold::detail {
namespace {

key_hasher random_hasher() {
  std::random_device random;
  key_hasher hasher;
  for (word& secret : hasher.secret) secret = word{random()} << 32 | random();
  return hasher;
}

struct alignas(64) worker {
  worker(const combiner& with, partitions& shared, memory_pool& its_pool)
      : pool(its_pool), inlet(shared, its_pool), on_cpu(with, inlet, its_pool) {}

  memory_pool& pool;
  partitions::inlet inlet;
  cpu::mapper on_cpu;
  std::unique_ptr<gpu::feeder> to_gpu;
  std::vector<char> space;
  std::string overflow;
  double seconds_worked = 0;
};

class run_state {
 public:
  run_state(const erased_job& job, const input_plan& plan, repeated_keys repeats,
            context_state& ctx)
      : ctx_(ctx),
        options_(ctx.options()),
        combiner_{job, random_hasher()},
        queue_(plan),
        sizes_(choose_chunk_sizes(options_, queue_.size().unpacked())),
        shared_(std::make_unique<partitions>(combiner_, repeats)) {
    // A short input is not worth waking threads for.
    const std::size_t count =
        std::min(std::size_t{options_.threads},
                 queue_.size().unpacked().value_or(~0U) / sizes_.cpu_alone + 1);
    pools_->resize(count);
    for (memory_pool& pool : *pools_)
      workers_.push_back(std::make_unique<worker>(combiner_, *shared_, pool));
  }

  group_set run() {
    if (is_split_fixed()) start_gpu();
    for_each_worker([this](worker& self) { work(self); });
    const double cpu_seconds = clock_.seconds();
    const auto fed =
        std::ranges::find_if(workers_, [](auto& each) { return each->to_gpu != nullptr; });
    if (fed != workers_.end()) (*fed)->to_gpu->finish();
    queue_.conclude(stats_);
    const gpu::mapper::summary on_gpu = gpu_ ? gpu_->conclude() : gpu::mapper::summary{};
    const double mapped = clock_.seconds();

    for_each_worker([](worker& self) { self.on_cpu.finish(); });
    record_map(cpu_seconds, on_gpu, mapped);
    merge_gpu_groups(on_gpu);
    share_among_workers(partitions::count,
                        [](worker& self, std::size_t index) { self.inlet.settle(index); });

    group_set groups{
        .format = combiner_.job.format, .blocks = {}, .memory = pools_, .stats = stats_};
    shared_->list_groups(groups);
    groups.stats.phases.push_back(
        {.phase = "merge", .seconds = clock_.seconds() - mapped, .groups = groups.size});
    return groups;
  }

 private:
  bool is_split_fixed() const { return options_.device == device::gpu || options_.gpu_share; }

  void for_each_worker(auto&& task) {
    ctx_.threads().for_each(workers_.size(), [&](std::size_t index) { task(*workers_[index]); });
  }

  void share_among_workers(std::size_t count, auto&& task) {
    std::atomic<std::size_t> next = 0;
    for_each_worker([&](worker& self) {
      for (std::size_t index = next++; index < count; index = next++) task(self, index);
    });
  }

  void work(worker& self) {
    try {
      do {
        if (wants_gpu()) use_gpu([this] { start_gpu(); });
        ctx_.report({"reading", queue_.bytes_claimed(), queue_.size().stored});
      } while (goes_to_gpu(self) ? feed_gpu(self) : map_on_core(self));
    } catch (...) {
      queue_.fail({}, std::current_exception());
    }
  }

  /// True for just one worker, which starts the GPU while the others go on.
  bool wants_gpu() {
    if (gpu_was_tried_ || options_.device == device::cpu) return false;
    if (options_.device == device::automatic) {
      const cpu_pace pace = pace_.pace(workers_.size(), queue_.size().unpacked());
      if (combiner_.job.kernels == nullptr || !gpu_would_pay(pace, gpu_was_started_)) return false;
    }
    return !gpu_was_tried_.exchange(true);
  }

  /// Runs a step that readies the GPU. Only `device::automatic` goes on where that fails.
  void use_gpu(auto&& step) {
    try {
      step();
    } catch (const device_error& failure) {
      if (options_.device != device::automatic) throw;
      if (!gpu_has_failed_.exchange(true)) stats_.gpu_problem = failure.cause();
    }
  }

  void start_gpu() {
    gpu_was_tried_ = true;
    const stopwatch starting;
    gpu::session& session = ctx_.gpu();
    if (combiner_.job.kernels == nullptr)
      throw device_error("this job was not compiled for the GPU",
                         "Name it in a call of twinfold_add_jobs in CMakeLists.txt.");
    gpu_ = gpu::make_mapper(session, combiner_,
                            {queue_.space_for(sizes_.with_gpu), sizes_.gpu_batch,
                             options_.device == device::automatic});
    stats_.phases.push_back(
        {.phase = "start", .device = device::gpu, .seconds = starting.seconds()});
    gpu_ready_at_ = clock_.seconds();
    gpu_is_ready_ = true;
  }

  bool goes_to_gpu(worker& self) {
    if (!gpu_is_ready_ || gpu_has_failed_) return false;
    if (options_.gpu_share && !is_gpu_turn(turns_++, *options_.gpu_share)) return false;
    if (!self.to_gpu)
      use_gpu([&] {
        self.to_gpu =
            gpu_->make_feeder([this, &self](const chunk& part) { return map(self, part); });
      });
    return self.to_gpu && (is_split_fixed() || self.to_gpu->is_needed());
  }

  bool feed_gpu(worker& self) {
    const auto part = queue_.take(self.to_gpu->next_space(), self.overflow);
    if (part && !part->text.empty()) self.to_gpu->submit(*part);
    return part.has_value();
  }

  bool map_on_core(worker& self) {
    self.space.resize(queue_.space_for(gpu_is_ready_ ? sizes_.with_gpu : sizes_.cpu_alone));
    const stopwatch working;
    const auto part = queue_.take(self.space, self.overflow);
    if (!part || part->text.empty()) return part.has_value();
    const double reading_seconds = working.seconds();
    map(self, *part);
    const double seconds = working.seconds();
    pace_.add(part->text.size(), seconds, reading_seconds, self.seconds_worked);
    self.seconds_worked += seconds;
    return true;
  }

  bool map(worker& self, const chunk& part) {
    try {
      self.on_cpu.map(part);
      return true;
    } catch (...) {
      queue_.fail(part.origin, std::current_exception());
      return false;
    }
  }

  void merge_gpu_groups(const gpu::mapper::summary& on_gpu) {
    const std::size_t slices = on_gpu.slices;
    if (slices == 0) return;
    const bool keep = shared_->may_keep_distinct();
    if (keep) shared_->expect_kept(on_gpu.map.groups);
    std::atomic<std::size_t> next = 0;
    for_each_worker([&](worker& self) {
      if (!self.to_gpu) return;
      for (std::size_t index = next++; index < slices; index = next++) {
        const entry_block slice = self.to_gpu->fetch_slice(index, self.pool);
        if (keep) {
          shared_->keep(slice.entries());
        } else {
          self.inlet.add(slice.entries());
          self.pool.release(slice.space);
        }
      }
      self.inlet.flush();
    });
  }

  void record_map(double cpu_seconds, gpu::mapper::summary on_gpu, double gpu_done_at) {
    phase_statistics on_cpu{.phase = "map",
                            .seconds = cpu_seconds - (is_split_fixed() ? gpu_ready_at_ : 0),
                            .groups = shared_->size()};
    stats_.bare_rows += on_gpu.bare_rows;
    for (const auto& each : workers_) {
      each->on_cpu.add_counts_to(on_cpu);
      stats_.bare_rows += each->on_cpu.bare_rows();
    }
    if (options_.device != device::gpu || on_cpu.records != 0) stats_.phases.push_back(on_cpu);
    if (!gpu_) return;
    on_gpu.map.phase = "map";
    on_gpu.map.device = device::gpu;
    on_gpu.map.seconds = gpu_done_at - gpu_ready_at_;
    stats_.phases.push_back(on_gpu.map);
    if (!on_gpu.why_retired.empty()) stats_.gpu_problem = on_gpu.why_retired;
  }

  context_state& ctx_;
  const context_options& options_;
  const combiner combiner_;
  chunk_queue queue_;
  const chunk_sizes sizes_;
  const stopwatch clock_;
  pace_meter pace_;
  statistics stats_;

  std::shared_ptr<std::vector<memory_pool>> pools_ = std::make_shared<std::vector<memory_pool>>();
  std::unique_ptr<partitions> shared_;

  const bool gpu_was_started_ = ctx_.gpu_is_started();
  std::atomic<bool> gpu_was_tried_ = false;
  std::atomic<bool> gpu_is_ready_ = false;
  std::atomic<bool> gpu_has_failed_ = false;
  std::atomic<std::uint64_t> turns_ = 0;
  double gpu_ready_at_ = 0;
  std::unique_ptr<gpu::mapper> gpu_;

  std::vector<std::unique_ptr<worker>> workers_;  // Last, since their feeders use `gpu_`.
};

}  // namespace

group_set map_and_combine(const erased_job& job, const input_plan& plan, repeated_keys repeats,
                          const context& ctx) {
  return run_state(job, plan, repeats, context_state::of(ctx)).run();
}

}  // namespace twinfold::detail
