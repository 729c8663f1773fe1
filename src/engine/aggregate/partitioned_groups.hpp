// The groups of one rank's run, on the host: the partitions, and each worker's way into them. What
// they have no room for is set aside, and combined later.
#pragma once
#include <deque>
#include <memory>

#include "engine/aggregate/partitions.hpp"

namespace twinfold::detail {

class partitioned_groups {
 public:
  struct alignas(64) entrance {
    entrance(partitions& shared, memory_pool& its_pool, entry_writer& its_overflow)
        : pool(its_pool), overflow(its_overflow), inlet(shared, its_pool, its_overflow) {}

    memory_pool& pool;
    entry_writer& overflow;
    partitions::inlet inlet;
  };

  /// `job` must last. Only its `format` and `combine` are used.
  partitioned_groups(const erased_job& job, const run_scope& scope);

  const combiner& with() const { return combiner_; }
  partitions& shared() { return *shared_; }

  /// One for each of the run's threads, and one more for its GPU.
  entrance& add_entrance();

  std::size_t size() const { return shared_->size() + overflow_.size(); }
  bool has_overflowed() const { return overflow_.size() != 0; }
  std::size_t longest_entry() const { return overflow_.longest_entry(); }

  /// For when all inlets have been flushed. A key may have several entries, unless
  /// `each_key_is_once` then says otherwise. Where a sort by key follows, that finds rare repeats
  /// for less than the tables would.
  group_set finish(bool sorts_by_key);
  bool each_key_is_once() const { return !has_overflowed() && shared_->has_merged_all(); }

 private:
  const run_scope& scope_;
  const combiner combiner_;
  std::shared_ptr<std::deque<memory_pool>> pools_ = std::make_shared<std::deque<memory_pool>>();
  std::unique_ptr<partitions> shared_;
  entry_writers overflow_;
  std::deque<entrance> entrances_;
};

}  // namespace twinfold::detail
