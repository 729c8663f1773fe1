// Workers take slices of a frame's chunks. A slice for the GPU is copied there as it is, unless it
// is there already. That takes longer than mapping it on the cores, so `auto` never does it.
#include "engine/scan/frame_splits.hpp"

#include <algorithm>
#include <deque>
#include <mutex>
#include <utility>

#include "engine/scan/column_sink.hpp"
#include "engine/scan/frame_reader.hpp"
#include "formats/first_failure.hpp"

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

  std::size_t rows() const { return end - begin; }
  /// Of the records from the chunk's `row` on. The order 0 is for failures that are not the
  /// input's.
  std::uint64_t order(std::size_t row) const { return 1 + rows_before_chunk + row; }
};

class frame_splits final : public split_source {
 public:
  frame_splits(const input_plan& plan, device wanted, frame_share& share)
      : source_(*plan.typed()),
        columns_(plan),
        share_(share),
        stays_on_gpu_(source_.on_gpu() && wanted != device::cpu && plan.takes_columns &&
                      !columns_.needs_casts()),
        scan_(source_.scan(columns_.requests(), stays_on_gpu_)) {}

  std::optional<std::uint64_t> size() const override {
    if (stays_on_gpu_) return 0;  // One worker launches all kernels.
    return source_.rows() ? std::optional(*source_.rows() * bytes_per_row) : std::nullopt;
  }
  std::optional<progress> so_far() const override { return progress{"reading"}; }
  std::optional<int> home_gpu() const override {
    return stays_on_gpu_ ? std::optional(source_.on_gpu().value().device) : std::nullopt;
  }
  void prepare(std::size_t workers, const chunk_sizes& sizes) override {
    while (readers_.size() < workers) readers_.emplace_back(columns_);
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
    const auto& [chunk, begin, end, rows_before] = *slice;
    frame_reader& reader = readers_[self.worker_index];
    const auto on_host = [&] { return map_on_host(*slice, self); };
    if (self.sink.for_columns() == nullptr) {
      const record_batch records =
          reader.as_records(*chunk, begin, end - begin, rows_before + begin);
      const std::lock_guard alone(gpu_mutex_);
      gpu.map_rows(records, slice->order(begin), on_host);
    } else {
      const column_batch batch = reader.as_columns(*chunk, begin, end - begin, rows_before + begin);
      const std::lock_guard alone(gpu_mutex_);
      gpu.map_columns(batch, chunk->to_host ? device::gpu : device::cpu,
                      source_.rows() == slice->rows(), on_host);
    }
    return true;
  }

  void fail(std::exception_ptr failure) override { failure_.offer(0, std::move(failure)); }

  void conclude(statistics& /*stats*/) override {
    share_.rows = last_.rows_before_chunk;
    share_.first_bad_row = failure_.order();
    failure_.rethrow();
  }

 private:
  std::optional<frame_slice> take(std::size_t rows) {
    const std::lock_guard lock(mutex_);
    while (!has_ended_ && !failure_.has_happened()) {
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
      failure_.offer(last_.order(0), std::current_exception());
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
    cpu::column_sink* const for_columns = self.sink.for_columns();
    const std::size_t step =
        for_columns != nullptr ? for_columns->most_rows() : column_batch::most_rows;
    self.sink.start(slice.order(slice.begin));
    for (std::size_t first = slice.begin; first < slice.end; first += step) {
      const std::size_t rows = std::min(step, slice.end - first);
      try {
        for_columns != nullptr ? map_columns(slice, first, rows, *for_columns, self)
                               : map_records(slice, first, rows, self);
      } catch (const input_error&) {
        failure_.offer(slice.order(first), std::current_exception());
        return false;
      }
    }
    return true;
  }

  void map_columns(const frame_slice& slice, std::size_t first, std::size_t rows,
                   cpu::column_sink& sink, worker& self) {
    const std::uint64_t frame_row = slice.rows_before_chunk + first;
    column_batch batch =
        readers_[self.worker_index].as_columns(*slice.chunk, first, rows, frame_row);
    self.records += batch.rows;
    try {
      if (batch.rows <= sink.most_rows()) return sink.add_columns(batch);
    } catch (const column_fault& fault) {
      throw columns_.refusal(slice.chunk->columns[fault.column], first + fault.row,
                             frame_row + fault.row, fault.column, fault.cause);
    }
    // Only words outnumber their rows, and they are one column that cannot be bad.
    for (std::size_t done = 0; done < batch.rows; done += sink.most_rows()) {
      const column_view words = batch.columns[0].from(done);
      sink.add_columns({std::min(sink.most_rows(), batch.rows - done), &words, 1});
    }
  }

  void map_records(const frame_slice& slice, std::size_t first, std::size_t rows, worker& self) {
    const std::uint64_t frame_row = slice.rows_before_chunk + first;
    const record_batch records =
        readers_[self.worker_index].as_records(*slice.chunk, first, rows, frame_row);
    try {
      self.sink.add(records);
      self.records += records.count;
    } catch (const record_fault& fault) {
      columns_.throw_refusal(records, frame_row, fault);
    }
  }

  column_source& source_;
  const frame_columns columns_;
  frame_share& share_;
  const bool stays_on_gpu_;
  const std::unique_ptr<column_scan> scan_;
  std::deque<frame_reader> readers_;
  std::size_t rows_for_gpu_ = 0;
  std::mutex gpu_mutex_;
  std::pair<std::shared_ptr<const column_chunk>, std::shared_ptr<const column_chunk>> copied_;

  std::mutex mutex_;
  frame_slice last_;
  bool has_ended_ = false;
  first_failure failure_;
};

}  // namespace

std::unique_ptr<split_source> splits_of_frame(const input_plan& plan, device wanted,
                                              frame_share& share) {
  return std::make_unique<frame_splits>(plan, wanted, share);
}

}  // namespace twinfold::detail
