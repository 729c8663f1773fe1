#include <atomic>
#include <map>
#include <optional>
#include <utility>

#include "engine/gpu/columns.hpp"
#include "engine/scan/gpu/feeder.hpp"
#include "engine/scan/gpu/uploaded_batch.hpp"
#include "engine/scan/sharing.hpp"
#include "formats/csv/gpu/scanner.hpp"

namespace twinfold::gpu {

using namespace detail;

struct kept_batches {
  std::vector<batch> batches;
};

namespace {

/// A source that can still word a message, but holds no file open.
std::shared_ptr<const open_source> closed(open_source copy) {
  copy.bytes = std::make_shared<byte_source>(source::memory("", copy.bytes->name()));
  return std::make_shared<const open_source>(std::move(copy));
}

/// Copies part of a table from the host. Its offsets stay as they are, so its pointers are moved
/// back by as much as the part is from the table's start.
class uploaded_table {
 public:
  uploaded_table(const table_view& on_host, cudaStream_t on) : view(on_host), stream_(on) {
    upload_column(view.keys, 0, view.size);
    upload_column(view.values, on_host.first_value(0), on_host.first_value(view.size));
    if (view.groups != nullptr) view.groups = upload_part(view.groups, 0, view.size + 1);
  }

  table_view view;

 private:
  template <class T>
  T* upload_part(const T* array, std::size_t first, std::size_t end) {
    T* copy = allocate_on_device<T>(memory_, end - first, stream_);
    upload(copy, array + first, (end - first) * sizeof(T), stream_);
    return copy - first;
  }

  void upload_column(raw_column& column, std::size_t first, std::size_t end) {
    column.data = upload_part(column.data, column.start_of(first), column.start_of(end));
    if (column.varies()) column.offsets = upload_part(column.offsets, first, end + 1);
  }

  cudaStream_t stream_;
  device_arrays memory_;
};

class cuda_mapper final : public mapper {
 public:
  cuda_mapper(session& gpu, sink& into, const settings& chosen)
      : session_(gpu), sink_(into), settings_(chosen) {
    if (chosen.batch_size != 0)
      ring_.emplace(std::min(chosen.batch_size, free_memory() / memory_per_batch_byte + 1));
  }

  std::unique_ptr<feeder> make_feeder(map_on_host on_host) override {
    return make_ring_feeder(
        session_, ring_.value(), settings_.space_size, on_host, [this, on_host](batch& full) {
          check(cudaStreamWaitEvent(stream_, full.copied.get()), "wait for the input");
          if (settings_.keeps_batches) keep(full);
          map_batch(full, on_host);
        });
  }

  void map_kept(const kept_batches& kept, const map_on_host& on_host) override {
    for (const batch& each : kept.batches) map_batch(each, on_host);
  }

  void map_table(const table_view& records, device where, std::size_t first,
                 const std::function<bool()>& on_host) override {
    const auto on_gpu = [&] {
      std::optional<uploaded_table> copy;
      if (where != device::gpu) copy.emplace(records, stream_);
      const anchor start{0, {0, first}};
      const piece_start piece{0, first};
      return sink_.add({.count = static_cast<std::uint32_t>(records.size),
                        .origins = {anchors_.assign({&start, 1}, stream_), 1},
                        .table = copy ? copy->view : records},
                       {&piece, 1});
    };
    map_somewhere(on_gpu, on_host);
  }

  void map_rows(const record_batch& records, std::uint64_t order,
                const std::function<bool()>& on_host) override {
    const piece_start piece{0, order};
    map_somewhere(
        [&] {
          return sink_.add(uploaded_batch(stream_).copy(records), {&piece, 1});
        },
        on_host);
  }

  void map_columns(const column_batch& batch, device where, bool is_whole_input,
                   const std::function<bool()>& on_host) override {
    const auto on_gpu = [&] {
      uploaded_batch copies(stream_);
      return sink_.add_columns(where == device::gpu ? batch : copies.copy(batch), is_whole_input);
    };
    map_somewhere(on_gpu, on_host);
  }

  bool is_retired() const override { return is_retired_; }

  summary conclude() override {
    wait_for(stream_);
    if (settings_.keeps_batches) summary_.kept = std::make_shared<kept_batches>(std::move(kept_));
    return summary_;
  }

 private:
  /// Each of the two returns whether all records were good.
  void map_somewhere(auto&& on_gpu, auto&& on_host, bool skips_bad_rows = false) {
    while (!is_retired_) {
      try {
        if (on_gpu()) return;
        break;
      } catch (const out_of_memory& shortage) {
        if (settings_.starts_afresh && make_room()) continue;
        summary_.why_retired = shortage.cause();
        is_retired_ = true;
      }
    }
    if (on_host() && !is_retired_ && !skips_bad_rows && !sink_.has_declined())
      throw device_error("the job failed on the GPU for records that it accepts on the CPU",
                         "Check that its map depends on nothing but the job and the record.");
  }

  bool make_room() {
    const bool had_kept = !kept_.batches.empty();
    stop_keeping();
    return sink_.hand_over() || had_kept;
  }

  void stop_keeping() {
    settings_.keeps_batches = false;
    kept_ = {};
  }

  void map_batch(const batch& full, const map_on_host& on_host) {
    map_somewhere([&] { return scan_and_add(full); }, [&] { return hand_to_host(full, on_host); },
                  full.pieces.front().origin.source->skips_bad_rows);
  }

  bool scan_and_add(const batch& full) {
    auto found = scanner_.scan(full.text.data(), full.size, full.layout(), full.may_have_quotes);
    if (!found) return false;
    std::vector<anchor> anchors;
    std::vector<piece_start> pieces;
    std::uint32_t start = 0;
    for (const batch::piece& piece : full.pieces) {
      pieces.push_back({start, piece.origin.order});
      for (const auto [offset, at] : piece.origin.anchors)
        if (offset < piece.size) anchors.push_back({start + offset, at});
      start += static_cast<std::uint32_t>(piece.size / full.layout().item_size);
    }
    found->records.origins.anchors = anchors_.assign(anchors, stream_);
    found->records.origins.anchor_count = static_cast<std::uint32_t>(anchors.size());
    found->records.layout = &full.layout();
    if (!sink_.add(found->records, pieces)) return false;
    summary_.bytes += full.size;
    summary_.bare_rows += found->bare_rows;
    return true;
  }

  bool hand_to_host(const batch& full, const map_on_host& on_host) {
    bool all_good = true;
    std::vector<char> text;
    const char* next = full.text.data();
    for (const batch::piece& piece : full.pieces) {
      text.resize(piece.size + text_padding);
      download(text.data(), next, piece.size, stream_);
      next += piece.size;
      all_good &= on_host({piece.origin, {text.data(), piece.size}, full.may_have_quotes});
    }
    return all_good;
  }

  void keep(const batch& full) {
    batch copy{device_array<char>(stream_), full.size, full.may_have_quotes, full.pieces};
    try {
      copy.text.reserve_exactly(full.size + text_padding);
    } catch (const out_of_memory&) {
      return stop_keeping();
    }
    check(cudaMemcpyAsync(copy.text.data(), full.text.data(), full.size, cudaMemcpyDeviceToDevice,
                          stream_),
          "keep the input");
    copy.text.outlive_stream();
    for (batch::piece& piece : copy.pieces) {
      auto& stand_in = closed_sources_[piece.origin.source->index];
      if (!stand_in) stand_in = closed(*piece.origin.source);
      piece.origin.source = stand_in;
    }
    kept_.batches.push_back(std::move(copy));
  }

  session& session_;
  sink& sink_;
  cudaStream_t stream_ = sink_.stream();
  settings settings_;
  std::optional<batch_ring> ring_;
  scanner scanner_{stream_, sink_.needs_order()};
  device_array<anchor> anchors_{stream_};
  kept_batches kept_;
  std::map<std::size_t, std::shared_ptr<const open_source>> closed_sources_;
  std::atomic<bool> is_retired_ = false;
  summary summary_;
};

}  // namespace

std::unique_ptr<mapper> make_mapper(session& gpu, sink& into, const mapper::settings& chosen) {
  return std::make_unique<cuda_mapper>(gpu, into, chosen);
}

}  // namespace twinfold::gpu
