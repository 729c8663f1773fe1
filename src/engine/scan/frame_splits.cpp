// Workers take slices of a frame's chunks. A slice for the GPU is copied there as it is, unless it
// is there already. That takes longer than mapping it on the cores, so `auto` never does it.
#include "engine/scan/frame_splits.hpp"

#include <algorithm>
#include <mutex>
#include <utility>

#include "engine/scan/chunk_mapper.hpp"
#include "engine/scan/parquet_splits.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t bytes_per_row = 4;  // To turn a chunk's size into a slice's.
constexpr std::size_t rows_per_rank = 16 << 10;
constexpr std::size_t most_resident_rows = 1 << 30;

struct frame_slice {
  std::shared_ptr<const column_chunk> chunk;
  std::size_t begin = 0;
  std::size_t end = 0;
  std::uint64_t rows_before_chunk = 0;

  chunk_slice in(const column_chunk& columns) const {
    return {columns, begin, end - begin, rows_before_chunk + begin};
  }
};

class frame_splits final : public split_source {
 public:
  frame_splits(const input_plan& plan, chunked_source& frame, device wanted, frame_share& share)
      : source_(frame),
        mapper_(plan),
        share_(share),
        stays_on_gpu_(source_.on_gpu() && wanted != device::cpu && plan.takes_columns &&
                      !mapper_.columns().needs_casts()),
        scan_(source_.scan(mapper_.columns().requests(), stays_on_gpu_)) {}

  std::optional<std::uint64_t> size() const override {
    if (stays_on_gpu_) return 0;  // One worker launches all kernels.
    return source_.rows() ? std::optional(*source_.rows() * bytes_per_row) : std::nullopt;
  }
  std::optional<progress> so_far() const override { return progress{"reading"}; }
  std::optional<int> home_gpu() const override {
    return stays_on_gpu_ ? std::optional(source_.on_gpu().value().device) : std::nullopt;
  }
  void prepare(std::size_t workers, const chunk_sizes& sizes) override {
    mapper_.prepare(workers);
    rows_for_gpu_ = stays_on_gpu_ ? most_resident_rows : divide_up(sizes.with_gpu, bytes_per_row);
  }

  std::optional<piece> map_on_core(worker& self, std::size_t bytes) override {
    const std::optional<frame_slice> slice =
        take(stays_on_gpu_ ? most_resident_rows : divide_up(bytes, bytes_per_row));
    if (!slice) return std::nullopt;
    map_on_host(*slice, self);
    return piece{0, 0};
  }

  bool join_gpu(worker& self, gpu::mapper& /*gpu*/) override { return self.worker_index == 0; }

  bool feed_gpu(worker& self, gpu::mapper& gpu) override {
    const std::optional<frame_slice> slice = take(rows_for_gpu_);
    if (!slice) return false;
    mapper_.map_on_gpu(slice->in(*slice->chunk), self, gpu,
                       [&] { return map_on_host(*slice, self); });
    return true;
  }

  void fail(std::exception_ptr failure) override { mapper_.failure().offer(0, std::move(failure)); }

  void conclude(statistics& stats) override {
    share_.rows = last_.rows_before_chunk;
    share_.first_bad_row = mapper_.failure().order();
    mapper_.conclude(stats);
  }

 private:
  std::optional<frame_slice> take(std::size_t rows) {
    const std::lock_guard lock(mutex_);
    while (!has_ended_ && !mapper_.failure().has_happened()) {
      const std::size_t size = last_.chunk ? last_.chunk->rows : 0;
      if (last_.end == size) {
        take_chunk(last_.rows_before_chunk + size);
        continue;
      }
      last_.begin = last_.end;
      last_.end = std::min(size, last_.begin + rows);
      if (share_.ranks == 1) return last_;
      const std::uint64_t stretch = (last_.rows_before_chunk + last_.begin) / rows_per_rank;
      last_.end = std::min(last_.end, (stretch + 1) * rows_per_rank - last_.rows_before_chunk);
      if (stretch % share_.ranks == share_.rank) return last_;
    }
    return std::nullopt;
  }

  void take_chunk(std::uint64_t rows_before) {
    last_ = {.chunk = {}, .rows_before_chunk = rows_before};
    try {
      if (std::optional<column_chunk> next = scan_->next())
        last_.chunk = std::make_shared<const column_chunk>(std::move(*next));
    } catch (const input_error&) {
      mapper_.failure().offer(1 + rows_before, std::current_exception());
    }
    has_ended_ = last_.chunk == nullptr;
  }

  /// Returns false where a row is bad.
  bool map_on_host(frame_slice slice, worker& self) {
    if (slice.chunk->to_host) {
      // Just one worker has such chunks.
      if (copied_.first != slice.chunk)
        copied_ = {slice.chunk, std::make_shared<const column_chunk>(slice.chunk->to_host())};
      slice.chunk = copied_.second;
    }
    const chunk_slice rows = slice.in(*slice.chunk);
    self.sink.start(rows.order());
    return mapper_.map_on_core(rows, self);
  }

  chunked_source& source_;
  chunk_mapper mapper_;
  frame_share& share_;
  const bool stays_on_gpu_;
  const std::unique_ptr<column_scan> scan_;
  std::size_t rows_for_gpu_ = 0;
  std::pair<std::shared_ptr<const column_chunk>, std::shared_ptr<const column_chunk>> copied_;

  std::mutex mutex_;
  frame_slice last_;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<split_source> splits_of_frame(const input_plan& plan, context_state& ctx,
                                              frame_share& share) {
  auto* const frame = dynamic_cast<chunked_source*>(plan.typed());
  if (frame == nullptr) return splits_of_parquet(plan, ctx, share);
  return std::make_unique<frame_splits>(plan, *frame, ctx.options().device, share);
}

}  // namespace twinfold::detail
