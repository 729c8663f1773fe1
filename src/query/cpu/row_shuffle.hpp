// A hash shuffle of rows among the workers of one process. With many groups and many threads, a
// table for each would fill the caches with copies of every group. Instead each partition of the
// keys has one table, and a queue of rows for it. Its owner empties that between its own batches,
// which keeps the table in one core's cache; any worker does where the owner has fallen behind.
#pragma once
#include <atomic>
#include <functional>
#include <memory>
#include <mutex>

#include "query/cpu/partial_groups.hpp"
#include "query/cpu/row_router.hpp"

namespace twinfold::cpu {

class row_shuffle {
 public:
  class port;

  /// Whether the query can use one, with enough threads and memory for it to pay.
  static bool suits(const detail::group_query& query, const detail::run_scope& scope);

  /// `query` must last. The limits are for each partition.
  row_shuffle(const detail::group_query& query, const detail::run_scope& scope,
              partial_groups::limits most);

  std::size_t size() const { return partitions_.size(); }
  std::size_t table_bytes() const { return table_bytes_; }

 private:
  using buffers = std::vector<std::unique_ptr<routed_rows>>;

  struct alignas(64) partition {
    partition(const detail::group_query& query, partial_groups::limits most)
        : groups(query, most) {}

    std::mutex queue_mutex;
    buffers queue;
    std::atomic<std::size_t> queued_bytes = 0;
    alignas(64) std::mutex groups_mutex;
    partial_groups groups;
  };

  const detail::group_query& query_;
  std::deque<partition> partitions_;
  std::size_t table_bytes_;
  std::size_t longest_queue_;  // In bytes.
  detail::word seed_ = detail::random_seed();
};

/// One worker's way into the shuffle and out of it.
class row_shuffle::port {
 public:
  /// Adds rows to a table, and may not send any.
  using aggregator = std::function<void(const detail::column_batch&, partial_groups&)>;

  /// The worker owns the partition with its index, if there is one.
  port(row_shuffle& shared, std::size_t worker_index, aggregator aggregate);

  /// Copies rows to buffers, or returns false as `row_router::route` does.
  bool send(const detail::column_batch& batch, row_list rows);
  /// Aggregates the queue of its own partition, and any that it has found too long.
  void receive();
  /// Queues the buffers that are not full.
  void send_rest();
  /// For when all ports have sent the rest. Leaves a partition empty.
  void finish(std::size_t partition, entry_output& out);

 private:
  void enqueue(std::size_t partition);
  void empty_queue(partition& from);

  row_shuffle& shared_;
  std::size_t own_;
  aggregator aggregate_;
  std::unique_ptr<row_router> router_;
  buffers filling_;  // By partition.
  buffers taken_;
  buffers spare_;
  std::vector<std::size_t> backed_up_;
  std::vector<detail::column_view> views_;
};

}  // namespace twinfold::cpu
