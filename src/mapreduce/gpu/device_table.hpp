#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "core/gpu/runtime.hpp"
#include "mapreduce/entries.hpp"
#include "mapreduce/gpu/placed_job.hpp"

namespace twinfold::gpu {

/// The GPU's groups, and the steps that take a batch of records into them. It grows between
/// kernels, to sizes that the step before has counted, so no kernel meets a full table.
class device_table {
 public:
  device_table(const detail::combiner& with, cudaStream_t on)
      : with_(with), stream_(on), job_(with.job.job, with.job.size, on) {}

  /// Returns false where the job failed on a record. The groups are then as before, since all
  /// records are mapped once before any is combined.
  bool add(const detail::record_batch& records);

  /// Where `add` threw out_of_memory, the groups are as before unless this has changed.
  std::uint64_t records() const { return records_; }
  std::uint64_t pairs() const { return pairs_added_; }
  std::uint64_t size() const { return size_; }

  /// All groups, as runs of whole entries in device memory.
  std::vector<std::span<const detail::word>> slices() const;

 private:
  struct block {
    device_array<detail::word> words;
    device_array<std::uint64_t> slice_starts;
    device_array<std::uint64_t> used_on_device;
    std::size_t used = 0;
  };

  map_totals map(const detail::record_batch& records, std::uint32_t first, std::uint32_t count,
                 std::size_t capacity);
  void combine(entry_count emitted);
  void reserve_slots(std::size_t groups);
  group_block reserve_groups(std::size_t words);

  const detail::combiner& with_;
  cudaStream_t stream_;
  placed_job job_;

  device_array<detail::word> pairs_;
  device_array<std::uint32_t> pair_offsets_[2];  // Two of each, which sorting and folding swap.
  device_array<std::uint32_t> pair_slots_[2];
  device_array<char> sort_space_;
  device_array<map_totals> totals_;
  device_array<entry_count> claimed_;

  device_array<detail::word> slots_;
  std::vector<block> blocks_;
  std::uint64_t size_ = 0;
  std::uint64_t records_ = 0;
  std::uint64_t pairs_added_ = 0;
};

}  // namespace twinfold::gpu
