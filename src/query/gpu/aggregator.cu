#include "formats/csv/scanned_columns.hpp"
#include "query/device_aggregator.hpp"
#include "query/gpu/batch_update.hpp"
#include "query/gpu/device_result.hpp"
#include "query/gpu/evaluate.hpp"
#include "query/gpu/hand_over.hpp"
#include "query/gpu/kernels.cuh"

namespace twinfold::gpu {

using namespace detail;

namespace {

__global__ void list_positions(record_batch records, word* positions) {
  if (thread_index() < records.count)
    positions[thread_index()] = records.position_of(thread_index()).bits();
}

class cuda_aggregator final : public aggregator {
 public:
  cuda_aggregator(const group_query& query, const run_scope& scope, std::function<void()> take)
      : query_(query), scope_(scope), take_(std::move(take)) {
    const column_source* frame = query.input().typed();
    if (frame == nullptr || !frame->on_gpu() || frame->on_gpu()->device != current_device()) return;
    const event written = make_event();
    check(cudaEventRecord(written.get(), frame->on_gpu()->stream), "wait for the columns");
    check(cudaStreamWaitEvent(stream(), written.get()), "wait for the columns");
  }

  cudaStream_t stream() const override { return stream_.get(); }
  bool needs_order() const override { return false; }
  bool has_declined() const override { return has_declined_; }

  bool add(const record_batch& records, std::span<const piece_start> /*pieces*/) override {
    view_as_columns(records, views_);
    const side_data<char> markers =
        markers_ ? *markers_ : markers_.emplace(arrays_(query_.rules().missing_markers));
    for (column_view& view : views_) view.missing_markers = {markers.data(), markers.size()};
    if (query_.needs_positions())
      run(list_positions, records.count, stream(), records, positions_.reserve(records.count));
    return add_columns({records.count, views_.data(), views_.size(), positions_.data()}, false);
  }

  bool add_columns(const column_batch& batch, bool is_whole_input) override {
    if (batch.rows == 0) return true;
    const bool only_counts =
        query_.layout().numbers().empty() && query_.layout().collected().empty();
    if (!only_counts && groups_->rows + batch.rows > most_held_rows) hand_over();
    const std::optional<column_batch> whole = expressions_.compute(batch);
    const batch_update::outcome outcome =
        whole ? update_.add(*whole, is_whole_input, groups_) : batch_update::outcome::is_unusual;
    wait_for(stream());  // The batch's memory is to be used again.
    has_declined_ = outcome == batch_update::outcome::is_unusual;
    if (outcome != batch_update::outcome::added) return false;
    counts_.records += batch.rows;
    counts_.pairs += update_.rows_passed();
    counts_.groups =
        groups_handed_over_ + (query_.keys().empty() ? groups_->id_count() : groups_->keys.size());
    return true;
  }

  bool hand_over() override {
    const bool had_rows = groups_->rows != 0;
    if (had_rows) take_();
    groups_handed_over_ = counts_.groups;
    slices_.reset();
    groups_ = groups_->emptied();
    free_buffers();
    return had_rows;
  }

  std::vector<content_sample> samples() const override { return update_.samples(); }

  bool has_room_for(std::size_t bytes) const override {
    return groups_handed_over_ == 0 && !has_declined_ && bytes <= free_memory();
  }

  std::size_t prepare_slices() override {
    free_buffers();
    groups_->sort_logs();
    wait_for(stream());
    return slices_.emplace(*groups_, scope_).size();
  }
  void send_slice(std::size_t slice, cpu::entry_output& to) const override {
    slices_->send(slice, to);
  }

  std::unique_ptr<const result_parts> finish() override {
    free_buffers();
    try {
      return finish_on_device(groups_, scope_, counts_.groups);
    } catch (const out_of_memory&) {
      return nullptr;
    }
  }

 private:
  void free_buffers() {
    update_.free_buffers();
    expressions_.free_buffers();
  }

  const group_query& query_;
  run_scope scope_;
  std::function<void()> take_;
  std::shared_ptr<CUstream_st> stream_ = make_stream();
  std::unique_ptr<device_groups> groups_ = std::make_unique<device_groups>(query_, stream_);
  device_expressions expressions_{query_, stream()};
  batch_update update_{query_, stream()};
  std::optional<group_slices> slices_;
  std::size_t groups_handed_over_ = 0;
  bool has_declined_ = false;

  // For records that a scanner has found.
  std::vector<column_view> views_;
  placed_arrays arrays_{stream()};
  std::optional<side_data<char>> markers_;
  device_array<word> positions_{stream()};
};

}  // namespace

std::unique_ptr<aggregator> make_aggregator(const group_query& query, const run_scope& scope,
                                            std::function<void()> take) {
  return std::make_unique<cuda_aggregator>(query, scope, std::move(take));
}

}  // namespace twinfold::gpu
