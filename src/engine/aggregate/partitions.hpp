// The run's groups on the host: one table for each range of hashes, shared by all workers, so
// memory holds one copy of a group however many threads there are.
//
// Where nearly every key is new, a table only costs time, and a sort by key would find the few
// repeats anyway. So a sample of the partitions measures how common
// they are, and while they are rare the others just keep the blocks that they are given.
//
// Once the budget is full, the tables grow no more. They still take the keys that they have, which
// are likely the common ones, and all others overflow to disk as they come.
#pragma once
#include <array>
#include <atomic>
#include <mutex>
#include <span>
#include <vector>

#include "engine/aggregate/group_table.hpp"

namespace twinfold::detail {

class partitions {
 public:
  static constexpr int hash_bits = 8;
  static constexpr std::size_t count = std::size_t{1} << hash_bits;

  class inlet;

  partitions(const combiner& with, const memory_budget& budget) : with_(with), budget_(budget) {}

  /// Whether a block of distinct keys may be given to `keep`, once all else has come in.
  bool may_keep_distinct() const { return size() == 0 || repeats_are_rare(); }
  /// Takes entries as they are. Their memory must stay.
  void keep(std::span<const word> block);
  /// Says how many entries `keep` gets in all, which saves it a pass to count them.
  void expect_kept(std::size_t entries) { kept_size_ = entries; }

  /// The number of entries.
  std::size_t size() const;

  bool has_merged_all() const;

  /// Sets `blocks` and `size`.
  void list_groups(group_set& groups) const;

 private:
  struct backlog {
    std::vector<entry_block> blocks;
    std::size_t size = 0;
    std::size_t words = 0;
  };

  /// With two locks, so that a worker who only leaves a block does not wait for one who merges.
  struct alignas(64) partition {
    std::mutex backlog_mutex;
    backlog unmerged;
    std::atomic<std::size_t> words_worth_merging = 0;
    std::mutex table_mutex;
    group_table table;
  };

  bool repeats_are_rare() const;

  const combiner& with_;
  const memory_budget& budget_;
  std::array<partition, count> partitions_;

  std::atomic<std::size_t> sampled_pairs_ = 0;
  std::atomic<std::size_t> sampled_groups_ = 0;

  std::mutex kept_mutex_;
  std::vector<std::span<const word>> kept_blocks_;
  std::size_t kept_size_ = 0;
};

/// One worker's way into the partitions. It fills a block for each, so that one visit to a table
/// serves many entries: they share its lock, and the walk to each of its pages.
class partitions::inlet {
 public:
  inlet(partitions& shared, memory_pool& pool, entry_writer& overflow)
      : shared_(shared), pool_(pool), overflow_(overflow) {}

  void add(std::span<const hashed_entry> entries);
  /// Returns the number of entries.
  std::size_t add(std::span<const word> block);

  /// Hands over all that waits here.
  void flush();

  /// Merges what a partition has put off, unless repeats are rare and `may_stay`. For after all
  /// have flushed.
  void settle(std::size_t index, bool may_stay);

 private:
  struct filling_block {
    word* cursor = nullptr;
    word* limit = nullptr;
    std::size_t size = 0;
    std::span<word> space;
  };

  void add(hashed_entry pair, entry_format format);
  bool skips_tables() const;
  /// Returns false for an entry that would take more memory than there is.
  bool make_room(std::size_t index, std::size_t words);
  void hand_over(std::size_t index);
  void merge_unmerged(std::size_t index);

  partitions& shared_;
  memory_pool& pool_;
  entry_writer& overflow_;
  std::array<filling_block, count> filling_;
};

}  // namespace twinfold::detail
