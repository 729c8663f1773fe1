#include <algorithm>
#include <array>
#include <atomic>
#include <cstring>
#include <utility>

#include "core/gpu/session.hpp"
#include "io/gpu/scanner.hpp"
#include "mapreduce/gpu/batch_ring.hpp"
#include "mapreduce/gpu/device_table.hpp"
#include "mapreduce/gpu_mapper.hpp"

namespace twinfold::gpu {

using namespace detail;

namespace {

class cuda_mapper final : public mapper {
 public:
  cuda_mapper(session& gpu, const combiner& with, const settings& chosen)
      : session_(gpu), settings_(chosen), ring_(chosen.batch_size), table_(with, work_.get()) {}

  std::unique_ptr<feeder> make_feeder(map_on_host on_host) override;

  summary conclude() override {
    check(cudaStreamSynchronize(work_.get()), "finish its work");
    slices_ = table_.slices();
    summary_.slices = slices_.size();
    summary_.map.records = table_.records();
    summary_.map.pairs = table_.pairs();
    summary_.map.groups = table_.size();
    return summary_;
  }

 private:
  class cuda_feeder;

  void process(batch& full, const map_on_host& on_host) {
    check(cudaStreamWaitEvent(work_.get(), full.copied.get()), "wait for the input");
    if (!is_retired_ && try_to_map(full)) return;
    const bool skips_bad_rows = full.pieces.front().origin.source->skips_bad_rows;
    if (hand_to_host(full, on_host) && !is_retired_ && !skips_bad_rows)
      throw device_error("the job failed on the GPU for records that it accepts on the CPU",
                         "Check that its map depends on nothing but the job and the record.");
  }

  bool try_to_map(batch& full) {
    const std::uint64_t records_before = table_.records();
    try {
      auto found = scanner_.scan(full.text.data(), full.size, full.layout(), full.may_have_quotes);
      if (!found) return false;
      anchor_records(full, found->records.origins);
      if (!table_.add(found->records)) return false;
      summary_.map.bytes += full.size;
      summary_.bare_rows += found->bare_rows;
      return true;
    } catch (const out_of_memory& shortage) {
      if (!settings_.may_retire || table_.records() != records_before) throw;
      summary_.why_retired = shortage.cause();
      is_retired_ = true;
      return false;
    }
  }

  void anchor_records(const batch& full, record_origins& origins) {
    std::vector<anchor> anchors;
    std::size_t start = 0;
    for (const batch::piece& piece : full.pieces) {
      for (const auto [offset, at] : piece.origin.anchors)
        if (offset < piece.size)
          anchors.push_back({static_cast<std::uint32_t>(start + offset), at});
      start += piece.size / full.layout().item_size;
    }
    upload(anchors_.reserve(anchors.size()), anchors.data(), anchors.size() * sizeof(anchor),
           work_.get());
    origins.anchors = anchors_.data();
    origins.anchor_count = static_cast<std::uint32_t>(anchors.size());
  }

  /// Returns whether all its records were good.
  bool hand_to_host(const batch& full, const map_on_host& on_host) {
    bool all_good = true;
    std::vector<char> text;
    const char* next = full.text.data();
    for (const batch::piece& piece : full.pieces) {
      text.resize(piece.size + text_padding);
      download(text.data(), next, piece.size, work_.get());
      next += piece.size;
      all_good &= on_host({piece.origin, {text.data(), piece.size}, full.may_have_quotes});
    }
    return all_good;
  }

  session& session_;
  settings settings_;
  stream work_ = make_stream();
  batch_ring ring_;
  scanner scanner_{work_.get(), false};
  device_array<anchor> anchors_;
  device_table table_;
  std::atomic<bool> is_retired_ = false;
  summary summary_;
  std::vector<std::span<const word>> slices_;
};

class cuda_mapper::cuda_feeder final : public feeder {
 public:
  cuda_feeder(cuda_mapper& owner, map_on_host on_host)
      : owner_(owner),
        process_(
            [&owner, on_host = std::move(on_host)](batch& full) { owner.process(full, on_host); }),
        space_stride_(divide_up(owner.settings_.space_size, 64) * 64),
        pinned_(owner.session_.borrow_pinned(
            std::max(copied_.size() * space_stride_, group_block::slice_words * sizeof(word)))) {}

  ~cuda_feeder() override {
    for (const event& copied : copied_) cudaEventSynchronize(copied.get());
  }

  // The first worker always feeds, or no batch would end to call the others back.
  bool is_needed() const override {
    return !owner_.is_retired_ && (rank_ == 0 || rank_ > owner_.ring_.spare_workers());
  }

  std::span<char> next_space() override {
    check(cudaEventSynchronize(copied_[turn_].get()), "copy the input");
    return pinned_->space().subspan(turn_ * space_stride_, owner_.settings_.space_size);
  }

  void submit(const chunk& part) override {
    cudaEvent_t copied = copied_[turn_].get();
    turn_ = (turn_ + 1) % copied_.size();
    owner_.ring_.submit(part, copied, process_);
  }

  void finish() override { owner_.ring_.finish(process_); }

  entry_block fetch_slice(std::size_t index, memory_pool& pool) override {
    const std::span<const word> slice = owner_.slices_[index];
    const std::span<word> block = pool.allocate(slice.size());
    const std::span<char> staging = pinned_->space();
    for (std::size_t done = 0; done < slice.size_bytes(); done += staging.size()) {
      const std::size_t size = std::min(staging.size(), slice.size_bytes() - done);
      check(cudaMemcpyAsync(staging.data(), std::as_bytes(slice).data() + done, size,
                            cudaMemcpyDeviceToHost, owner_.work_.get()),
            "copy its groups");
      check(cudaEventRecord(copied_[0].get(), owner_.work_.get()), "copy its groups");
      check(cudaEventSynchronize(copied_[0].get()), "copy its groups");
      std::memcpy(std::as_writable_bytes(block).data() + done, staging.data(), size);
    }
    return {block, slice.size()};
  }

 private:
  cuda_mapper& owner_;
  batch_ring::processor process_;
  // Two spaces, so that the worker reads into one while the other is copied.
  std::array<event, 2> copied_ = {make_event(), make_event()};
  std::size_t turn_ = 0;
  std::size_t space_stride_;
  std::shared_ptr<pinned_memory> pinned_;
  unsigned rank_ = owner_.ring_.add_worker();
};

std::unique_ptr<feeder> cuda_mapper::make_feeder(map_on_host on_host) {
  return std::make_unique<cuda_feeder>(*this, std::move(on_host));
}

}  // namespace

std::unique_ptr<mapper> make_mapper(session& gpu, const combiner& with,
                                    const mapper::settings& chosen) {
  return std::make_unique<cuda_mapper>(gpu, with, chosen);
}

}  // namespace twinfold::gpu
