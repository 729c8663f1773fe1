#include <atomic>
#include <mutex>
#include <utility>

#include "core/clock.hpp"
#include "engine/scan/split_source.hpp"
#include "formats/csv/chunk_queue.hpp"
#include "formats/csv/cpu/scanner.hpp"
#include "formats/jsonl/row_picker.hpp"

namespace twinfold::detail {

class kept_input {
 public:
  struct contents {
    std::shared_ptr<const gpu::kept_batches> batches;
    statistics reading;
  };

  contents get() {
    const std::lock_guard lock(mutex_);
    return contents_;
  }
  void set(contents read) {
    const std::lock_guard lock(mutex_);
    contents_ = std::move(read);
  }

 private:
  std::mutex mutex_;
  contents contents_;
};

std::shared_ptr<kept_input> make_kept_input() { return std::make_shared<kept_input>(); }

namespace {

/// Returns false where `part` holds a bad record, which goes to `failure`.
bool map_chunk(const chunk& part, cpu::scanner& scanner, worker& self, first_failure& failure,
               std::optional<std::uint64_t> number = {}) {
  try {
    self.sink.start(number.value_or(part.origin.order));
    scanner.scan(
        part,
        [&](const record_batch& batch) {
          self.sink.add(batch);
          self.records += batch.count;
        },
        [&](const record_batch& batch) { self.sink.try_out(batch); });
    self.sink.end_chunk();
    self.bytes += part.text.size();
    return true;
  } catch (...) {
    failure.offer(part.origin.order, std::current_exception(), part.origin.source);
    return false;
  }
}

class chunk_numbering {
 public:
  std::optional<chunk> take(chunk_queue& queue, std::span<char> space, std::string& overflow,
                            std::optional<std::uint64_t>& number) {
    // One taker at a time gets the chunks in the input's order.
    const std::lock_guard lock(mutex_);
    std::optional<chunk> part = queue.take(space, overflow);
    if (part && !part->text.empty()) number = taken_++;
    return part;
  }

 private:
  std::mutex mutex_;
  std::uint64_t taken_ = 0;
};

class text_splits final : public split_source {
 public:
  text_splits(const input_plan& plan, kept_input* kept, const input_share& share,
              context_state& ctx, source_logs* logs)
      : budget_(ctx.budget()),
        queue_(plan, share, budget_.longest_record(),
               std::make_shared<stream_means>(ctx.budget(), ctx.threads().size())),
        kept_(kept),
        logs_(logs) {}

  void number_chunks() { numbering_.emplace(); }

  std::optional<std::uint64_t> size() const override { return queue_.size().decompressed(); }
  std::optional<progress> so_far() const override {
    return progress{"reading", queue_.bytes_claimed(), queue_.size().stored};
  }
  void prepare(std::size_t workers, const chunk_sizes& sizes) override {
    readers_ = std::vector<reader>(workers);
    settings_ = {queue_.space_for(sizes.with_gpu), sizes.gpu_batch, kept_ != nullptr};
  }
  gpu::mapper::settings gpu_settings() const override { return settings_; }

  std::optional<piece> map_on_core(worker& self, std::size_t bytes) override {
    reader& own = readers_[self.worker_index];
    own.space.resize(queue_.space_for(bytes));
    // There is room for only one record that outgrows a worker's scratch, and no reading meanwhile.
    std::unique_lock alone(long_mutex_, std::defer_lock);
    if (has_met_long_) alone.lock();
    const stopwatch reading;
    std::optional<std::uint64_t> number;
    auto part = numbering_ ? numbering_->take(queue_, own.space, own.overflow, number)
                           : queue_.take(own.space, own.overflow);
    if (!part) return std::nullopt;
    const bool is_long = own.overflow.size() > budget_.scratch_per_thread() / 4;
    if (is_long && !alone) {
      has_met_long_ = true;
      alone.lock();
    }
    if (!is_long && alone) alone.unlock();
    piece taken{part->text.size(), reading.seconds()};
    if (taken.bytes != 0) {
      self.bytes += pick_if_json(*part, own);
      taken.reading_seconds = reading.seconds();
      map_chunk(*part, own.scanner, self, queue_.failure(), number);
    }
    if (is_long) std::string().swap(own.overflow);
    return taken;
  }

  bool join_gpu(worker& self, gpu::mapper& gpu) override {
    reader& own = readers_[self.worker_index];
    if (!own.to_gpu)
      own.to_gpu = gpu.make_feeder(
          [&](const chunk& part) { return map_chunk(part, own.scanner, self, queue_.failure()); });
    return own.to_gpu->is_needed();
  }

  bool feed_gpu(worker& self, gpu::mapper& /*gpu*/) override {
    reader& own = readers_[self.worker_index];
    auto part = queue_.take(own.to_gpu->next_space(), own.overflow);
    if (!part || part->text.empty()) return part.has_value();
    pick_if_json(*part, own);
    if (!part->text.empty()) own.to_gpu->submit(*part);
    return true;
  }

  void fail(std::exception_ptr failure) override { queue_.failure().offer(0, std::move(failure)); }

  void conclude(statistics& stats) override {
    const std::vector<reader> done = std::move(readers_);  // Feeders must not outlive the mapper.
    const auto fed = std::ranges::find_if(done, [](auto& each) { return each.to_gpu != nullptr; });
    if (fed != done.end()) fed->to_gpu->finish();
    if (logs_ != nullptr) {
      queue_.failure().rethrow();
      *logs_ = queue_.logs();
    } else {
      queue_.conclude(stats);
    }
    if (kept_ != nullptr) queue_.conclude(reading_);
    for (const reader& each : done) {
      stats.bare_rows += each.scanner.bare_rows();
      each.picker.add_names_met(fields_met_);
    }
  }

  std::vector<std::string> fields_met() const override {
    return {fields_met_.begin(), fields_met_.end()};
  }

  void keep(const std::shared_ptr<const gpu::kept_batches>& batches) override {
    kept_->set({batches, reading_});
  }

 private:
  struct alignas(64) reader {
    jsonl::row_picker picker;
    cpu::scanner scanner;
    std::unique_ptr<gpu::feeder> to_gpu;
    std::vector<char> space;
    std::string overflow;
  };

  /// Returns the bytes that this drops.
  std::size_t pick_if_json(chunk& part, reader& own) {
    const std::shared_ptr<const open_source> source = part.origin.source;
    if (!source->json) return 0;
    const std::size_t size = part.text.size();
    if (const std::exception_ptr failure = own.picker.pick(part))
      queue_.failure().offer(part.origin.order + 1, failure, source);
    return size - part.text.size();
  }

  const memory_budget& budget_;
  chunk_queue queue_;
  std::optional<chunk_numbering> numbering_;
  std::mutex long_mutex_;
  std::atomic<bool> has_met_long_ = false;
  kept_input* kept_;
  source_logs* logs_;
  statistics reading_;
  std::set<std::string> fields_met_;
  gpu::mapper::settings settings_;
  std::vector<reader> readers_;
};

/// Has one worker, since there is nothing to read.
class resident_splits final : public split_source {
 public:
  explicit resident_splits(kept_input::contents kept) : kept_(std::move(kept)) {}

  std::optional<std::uint64_t> size() const override { return 0; }
  std::optional<piece> map_on_core(worker& /*self*/, std::size_t /*bytes*/) override { return {}; }
  bool join_gpu(worker& /*self*/, gpu::mapper& /*gpu*/) override { return true; }

  bool feed_gpu(worker& self, gpu::mapper& gpu) override {
    cpu::scanner scanner;
    gpu.map_kept(*kept_.batches,
                 [&](const chunk& part) { return map_chunk(part, scanner, self, failure_); });
    return false;
  }

  void fail(std::exception_ptr failure) override { failure_.offer(0, std::move(failure)); }

  void conclude(statistics& stats) override {
    failure_.rethrow();
    stats = kept_.reading;
  }

 private:
  kept_input::contents kept_;
  first_failure failure_;
};

}  // namespace

std::unique_ptr<split_source> splits_of_sources(const input_plan& plan, kept_input* kept,
                                                context_state& ctx, const input_share& share,
                                                source_logs* logs) {
  if (ctx.options().device != device::gpu || plan.table.skip_bad_rows) kept = nullptr;
  if (kept != nullptr)
    if (kept_input::contents found = kept->get(); found.batches)
      return std::make_unique<resident_splits>(std::move(found));
  return std::make_unique<text_splits>(plan, kept, share, ctx, logs);
}

std::unique_ptr<split_source> numbered_splits(const input_plan& plan, context_state& ctx) {
  auto splits = std::make_unique<text_splits>(plan, nullptr, input_share(), ctx, nullptr);
  splits->number_chunks();
  return splits;
}

}  // namespace twinfold::detail
