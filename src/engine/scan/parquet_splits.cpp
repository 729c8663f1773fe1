// Each worker decodes its own split, a batch at a time, so that the values are still in its cache
// when they are aggregated. The filter's columns come first, and the others only for a batch in
// which some row passes. For the GPU, a worker joins its batches, with their codes as codes.
#include "engine/scan/parquet_splits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "columns/collector.hpp"
#include "core/memory_gate.hpp"
#include "core/text.hpp"
#include "engine/scan/chunk_mapper.hpp"
#include "formats/parquet/row_group_reader.hpp"
#include "formats/parquet/split_queue.hpp"

namespace twinfold::detail {
namespace {

constexpr std::size_t bytes_per_cell = 8;  // To weigh rows against text, as is the next.
constexpr std::size_t bytes_per_row_group = 16 << 10;
// Batches go to the GPU one at a time, however many workers decode them. On an H200 a cell takes
// from 0.3 ns as a code to 2.2 as plain text, and a wrong start of the GPU costs more than none.
constexpr double gpu_seconds_per_cell = 2e-9;
constexpr unsigned most_gpu_feeders = 3;

class parquet_splits final : public split_source {
 public:
  parquet_splits(const input_plan& plan, parquet::table& files, context_state& ctx,
                 frame_share& share)
      : plan_(plan),
        mapper_(plan),
        scan_(files, mapper_.columns().requests()),
        queue_(files, share.rank, share.ranks),
        share_(share),
        budget_(ctx.budget()),
        has_fixed_splits_(ctx.options().chunk_size != 0 || share.numbers_chunks),
        tested_(scan_.requests.size()) {
    scan_.largest_page = std::min(scan_.largest_page, budget_.limit() / 2);
    if (plan.filter != nullptr && plan.kind == record_kind::rows)
      tested_ = plan.filter->tests_column;
    // Numbers are quicker to look up as they are decoded, unless a condition or a GPU reads them.
    for (std::size_t i = 0; i < tested_.size(); ++i)
      scan_.targets[i].keeps_codes = scan_.requests[i].form != column_form::number || tested_[i] ||
                                     ctx.options().device == device::gpu;
  }

  std::optional<std::uint64_t> size() const override {
    return queue_.rows() * row_bytes_ + queue_.row_groups() / share_.ranks * bytes_per_row_group;
  }
  std::optional<progress> so_far() const override {
    return progress{"reading", queue_.rows_taken() * row_bytes_, queue_.rows() * row_bytes_};
  }
  void prepare(std::size_t workers, const chunk_sizes& sizes) override {
    mapper_.prepare(workers);
    readers_ = std::vector<reader>(workers);
    sizes_ = sizes;
  }

  std::optional<piece> map_on_core(worker& self, std::size_t bytes) override {
    const std::optional<parquet::split> next = take(self, bytes);
    if (!next) return std::nullopt;
    self.sink.start(share_.numbers_chunks ? next->number : 1 + next->rows_before + next->begin);
    if (for_each_batch(*next, self, [&](const chunk_slice& batch) { map_batch(batch, self); }))
      self.sink.end_chunk();
    const std::size_t split_bytes = (next->end - next->begin) * row_bytes_;
    self.bytes += split_bytes;
    const auto cells = static_cast<double>(readers_.size() * split_bytes) / bytes_per_cell;
    return piece{split_bytes, cells * gpu_seconds_per_cell};
  }

  bool join_gpu(worker& /*self*/, gpu::mapper& /*gpu*/) override {
    return gpu_feeders_ < most_gpu_feeders;
  }

  bool feed_gpu(worker& self, gpu::mapper& gpu) override {
    const std::optional<parquet::split> next = take(self, sizes_.with_gpu);
    if (!next) return false;
    ++gpu_feeders_;
    reader& own = readers_[self.worker_index];
    own.collectors.resize(tested_.size());
    for_each_batch(*next, self, [&](const chunk_slice& batch) { collect(batch, self, gpu); });
    send_collected(self, gpu);  // Also after a fault, since a row before it may be bad.
    --gpu_feeders_;
    return true;
  }

  void fail(std::exception_ptr failure) override {
    mapper_.failure().offer(0, std::move(failure));
    gate_.open();
  }

  void conclude(statistics& stats) override {
    readers_.clear();
    share_.rows = scan_.files.rows().value();
    share_.first_bad_row = mapper_.failure().order();
    mapper_.conclude(stats);
    const std::size_t files = scan_.files.files().size();
    stats.detected.push_back(fmt::format(
        "{}{}: Parquet, {}{}", printable(plan_.sources[0].name()),
        files > 1 ? " and " + counted(files - 1, "more file") : "",
        counted(queue_.row_groups(), "row group"),
        share_.ranks == 1 ? fmt::format(", {} ruled out by statistics", ruled_out_.load()) : ""));
  }

 private:
  struct alignas(64) reader {
    std::optional<parquet::row_group_reader> decoder;
    std::optional<std::uint64_t> row_group;  ///< The open one, by the rows before it.
    bool is_ruled_out = false;
    std::optional<memory_claim> large_pages;
    column_chunk batch = {.has_checked_codes = true};

    std::vector<column_collector> collectors;
    std::uint64_t first_collected = 0;
    std::size_t collected = 0;
  };

  std::optional<parquet::split> take(const worker& self, std::size_t bytes) {
    std::optional<parquet::split> next;
    if (!mapper_.failure().has_happened())
      next = queue_.take(readers_.size(), has_fixed_splits_ ? divide_up(bytes, row_bytes_) : 0);
    reader& own = readers_[self.worker_index];
    if (own.large_pages && (!next || next->rows_before != own.row_group)) {
      own.decoder.reset();
      gate_.leave(own.large_pages->size());
      own.large_pages.reset();
    }
    return next;
  }

  bool rule_out(std::size_t request, column_bounds bounds) const {
    if (needs_cast(scan_.requests[request], scan_.targets[request].layout)) bounds.extremes.reset();
    return !plan_.filter->may_pass(request, bounds);
  }

  bool statistics_rule_out(parquet::row_group_reader& decoder) const {
    for (std::size_t i = 0; i < tested_.size(); ++i)
      if (tested_[i] && rule_out(i, decoder.bounds_of(i))) return true;
    return false;
  }

  /// Where a page in hand ends whose statistics show that none of its rows can pass.
  std::optional<std::uint64_t> end_of_ruled_out_page(parquet::row_group_reader& decoder) const {
    for (std::size_t i = 0; i < tested_.size(); ++i)
      if (tested_[i] && decoder.column(i).unread_page() && rule_out(i, decoder.page_bounds_of(i)))
        return decoder.column(i).page_end();
    return std::nullopt;
  }

  /// Where the pages of all workers would not fit, some wait.
  void make_room_for_pages(reader& own) {
    const std::size_t usual = budget_.longest_record() / 2 / readers_.size();
    const std::size_t needed = own.decoder->bytes_needed(usual);
    if (needed <= usual) return;
    if (needed > budget_.limit() / 2)
      throw own.decoder->error_in_row_group(
          {fmt::format("a page and the dictionary of each column in use take {}, which is over "
                       "half of --memory",
                       size_text(needed)),
           "Raise --memory, or write the file with smaller pages or row groups."});
    gate_.enter(needed);
    own.large_pages.emplace(budget_, needed);
  }

  void open(const parquet::split& part, reader& own) {
    if (own.row_group == part.rows_before) return;
    if (!own.decoder) own.decoder.emplace(scan_);
    own.row_group.reset();
    own.decoder->open(part.file, part.row_group, part.is_whole ? nullptr : &shared_pages_);
    own.is_ruled_out = statistics_rule_out(*own.decoder);
    if (!own.is_ruled_out) make_room_for_pages(own);
    own.row_group = part.rows_before;
    own.batch.columns.resize(tested_.size());
  }

  /// The batches have no columns yet. Returns false for a failure.
  bool for_each_batch(const parquet::split& part, const worker& self, auto&& visit) {
    reader& own = readers_[self.worker_index];
    const std::uint64_t step = chunk_mapper::batch_rows(self);
    first_failure& failure = mapper_.failure();
    std::uint64_t row = part.begin;
    try {
      open(part, own);
      if (own.is_ruled_out && row == 0) ++ruled_out_;
      while (!own.is_ruled_out && row < part.end &&
             !failure.is_at_or_before(part.rows_before + row)) {
        const std::size_t rows = std::min({own.decoder->seek(row), part.end - row, step});
        const std::optional<std::uint64_t> skipped_to = end_of_ruled_out_page(*own.decoder);
        if (!skipped_to) visit(chunk_slice{own.batch, 0, rows, part.rows_before + row});
        row = skipped_to.value_or(row + rows);
      }
    } catch (const input_error&) {
      failure.offer(1 + part.rows_before + row, std::current_exception());
    }
    return !failure.is_at_or_before(part.rows_before + part.end);
  }

  void decode(reader& own, std::size_t rows, bool are_tested) const {
    for (std::size_t i = 0; i < tested_.size(); ++i)
      if (tested_[i] == are_tested) own.batch.columns[i] = own.decoder->read(i, rows);
  }

  void map_batch(const chunk_slice& batch, worker& self) {
    reader& own = readers_[self.worker_index];
    decode(own, batch.rows, true);
    if (plan_.filter != nullptr && plan_.kind == record_kind::rows && !plan_.table.skip_bad_rows &&
        !mapper_.may_want(batch, tested_, self))
      return;
    decode(own, batch.rows, false);
    mapper_.map_on_core(batch, self);
  }

  void collect(const chunk_slice& batch, worker& self, gpu::mapper& gpu) {
    reader& own = readers_[self.worker_index];
    for (const bool are_tested : {true, false}) decode(own, batch.rows, are_tested);
    std::size_t bytes = own.collected;
    for (const column_collector& each : own.collectors) bytes += each.bytes();
    if (bytes >= std::min(4 * sizes_.with_gpu, sizes_.gpu_batch) ||
        batch.table_row != own.first_collected + own.collected ||
        !std::ranges::equal(own.collectors, own.batch.columns, &column_collector::can_append))
      send_collected(self, gpu);
    if (own.collected == 0) own.first_collected = batch.table_row;
    own.collected += batch.rows;
    for (std::size_t i = 0; i < tested_.size(); ++i)
      own.collectors[i].append(own.batch.columns[i], batch.rows);
  }

  void send_collected(worker& self, gpu::mapper& gpu) {
    reader& own = readers_[self.worker_index];
    if (own.collected == 0) return;
    column_chunk all{.rows = std::exchange(own.collected, 0), .has_checked_codes = true};
    for (column_collector& each : own.collectors) all.columns.push_back(each.view());
    const chunk_slice slice{all, 0, all.rows, own.first_collected};
    mapper_.map_on_gpu(slice, self, gpu, [&] {
      self.sink.start(slice.order());
      return mapper_.map_on_core(slice, self);
    });
    for (column_collector& each : own.collectors) each.clear();
  }

  const input_plan& plan_;
  chunk_mapper mapper_;
  parquet::scan_plan scan_;
  parquet::split_queue queue_;
  frame_share& share_;
  memory_budget& budget_;
  const bool has_fixed_splits_;
  std::vector<bool> tested_;  // By request.
  const std::size_t row_bytes_ = bytes_per_cell * std::max(tested_.size(), std::size_t{1});
  chunk_sizes sizes_{};
  parquet::shared_pages shared_pages_;
  memory_gate gate_{budget_.longest_record()};
  std::vector<reader> readers_;
  std::atomic<std::size_t> ruled_out_ = 0;
  std::atomic<unsigned> gpu_feeders_ = 0;
};

}  // namespace

std::unique_ptr<split_source> splits_of_parquet(const input_plan& plan, context_state& ctx,
                                                frame_share& share) {
  return std::make_unique<parquet_splits>(plan, dynamic_cast<parquet::table&>(*plan.typed()), ctx,
                                          share);
}

}  // namespace twinfold::detail
