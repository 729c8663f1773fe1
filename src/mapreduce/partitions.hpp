// The run's groups on the host: one table for each range of hashes, shared by all workers, so
// memory holds one copy of a group however many threads there are. A worker brings many entries
// at once, and takes each partition's lock once for all of them.
#pragma once
#include <array>
#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "mapreduce/group_table.hpp"

namespace twinfold::detail {

class partitions {
 public:
  static constexpr int hash_bits = 8;
  static constexpr std::size_t count = std::size_t{1} << hash_bits;

  /// A worker's buffers, kept between calls.
  struct scratch {
    std::array<std::vector<hashed_entry>, count> by_partition;
    std::vector<const word*> unknown;
  };

  explicit partitions(const combiner& with) : with_(with) {}

  /// Copies or combines the entries of `blocks` into their partitions, and counts them.
  std::size_t merge(std::span<const std::span<const word>> blocks, scratch& space,
                    memory_pool& pool);

  /// For entries whose keys come nowhere else but in the partitions, once those are complete.
  /// Combines the ones that do, and keeps the rest where they are, so `block` must stay valid.
  void merge_distinct(std::span<word> block, scratch& space);

  /// The groups in the tables: not those that `merge_distinct` kept.
  std::size_t table_size() const;

  /// Sets `blocks` and `size`.
  void list_groups(group_set& groups) const;

 private:
  struct alignas(64) partition {
    std::mutex mutex;
    group_table table;
  };

  std::size_t distribute(std::span<const word> block, scratch& space) const;
  void for_each_locked(scratch& space, auto&& work);

  const combiner& with_;
  std::array<partition, count> partitions_;
  std::atomic<std::size_t> visits_ = 0;

  std::mutex kept_mutex_;
  std::vector<std::span<const word>> kept_blocks_;
  std::size_t kept_size_ = 0;
};

}  // namespace twinfold::detail
