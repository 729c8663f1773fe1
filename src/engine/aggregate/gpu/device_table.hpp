#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "core/gpu/runtime.hpp"
#include "engine/gpu/placed_job.hpp"
#include "engine/gpu_sinks.hpp"

namespace twinfold::gpu {

/// The GPU's groups, and the steps that take a batch of records into them. It grows between
/// kernels, to sizes that the step before has counted, so no kernel meets a full table.
class device_table final : public combining_sink {
 public:
  device_table(const detail::combiner& with, std::function<void()> take)
      : with_(with), take_(std::move(take)) {}

  cudaStream_t stream() const override { return stream_; }
  bool needs_order() const override { return false; }
  bool add(const detail::record_batch& records, std::span<const piece_start> pieces) override;
  bool hand_over() override;
  std::vector<std::span<const detail::word>> slices() const override;
  detail::table ordered() override;

 private:
  struct block {
    explicit block(cudaStream_t on) : words(on), slice_starts(on), used_on_device(on) {}

    device_array<detail::word> words;
    device_array<std::uint64_t> slice_starts;
    device_array<std::uint64_t> used_on_device;
    std::size_t used = 0;
  };

  bool add_in_parts(const detail::record_batch& records);
  void clear();
  map_totals map(const detail::record_batch& records, std::uint32_t first, std::uint32_t count,
                 std::size_t capacity);
  void combine(entry_count emitted);
  void reserve_slots(std::size_t groups);
  group_block reserve_groups(std::size_t words);

  const detail::combiner& with_;
  std::function<void()> take_;
  gpu::stream own_stream_ = make_stream();
  cudaStream_t stream_ = own_stream_.get();
  placed_job job_{with_.job.job, with_.job.size, stream_};

  device_array<detail::word> pairs_{stream_};
  device_array<std::uint32_t> pair_offsets_{stream_};
  device_array<std::uint32_t> pair_slots_{stream_};
  device_array<std::uint32_t> spare_offsets_{stream_};  // Sorting and folding swap the two pairs.
  device_array<std::uint32_t> spare_slots_{stream_};
  device_array<char> sort_space_{stream_};
  device_array<map_totals> totals_{stream_};
  device_array<entry_count> claimed_{stream_};

  device_array<detail::word> slots_{stream_};
  std::vector<block> blocks_;
};

}  // namespace twinfold::gpu
