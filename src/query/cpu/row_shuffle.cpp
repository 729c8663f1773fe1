#include "query/cpu/row_shuffle.hpp"

#include <algorithm>
#include <utility>

namespace twinfold::cpu {

using namespace detail;

namespace {

constexpr std::size_t fewest_threads = 4;
constexpr std::size_t most_partitions = 32;
constexpr std::size_t least_scratch = 64 << 20;
constexpr std::size_t most_columns = 32;
// A buffer is full at either of these.
constexpr std::size_t buffer_rows = 4 << 10;
constexpr std::size_t buffer_bytes = 128 << 10;
// The loops over a batch prefetch the next, which for the last of a buffer is in vain.
constexpr std::size_t rows_per_batch = 512;

}  // namespace

bool row_shuffle::suits(const group_query& query, const run_scope& scope) {
  return scope.threads().size() >= fewest_threads &&
         scope.budget().scratch_per_thread() >= least_scratch &&
         query.column_count() <= most_columns && row_router::suits(query);
}

row_shuffle::row_shuffle(const group_query& query, const run_scope& scope,
                         partial_groups::limits most)
    : query_(query), longest_queue_(scope.budget().scratch_per_thread() / 16) {
  while (size() < std::min<std::size_t>(scope.threads().size(), most_partitions))
    partitions_.emplace_back(query, most);
  table_bytes_ = size() * most.table_bytes;
}

row_shuffle::port::port(row_shuffle& shared, std::size_t worker_index, aggregator aggregate)
    : shared_(shared),
      own_(worker_index),
      aggregate_(std::move(aggregate)),
      filling_(shared.size()) {}

bool row_shuffle::port::send(const column_batch& batch, row_list rows) {
  if (!router_)
    router_ = std::make_unique<row_router>(shared_.query_, shared_.size(), shared_.seed_);
  if (!router_->route(batch, rows)) return false;
  if (router_->has_changed_scale()) send_rest();
  for (std::size_t index = 0; index < filling_.size(); ++index) {
    const row_list routed = router_->rows_of(index);
    if (routed.empty()) continue;
    std::unique_ptr<routed_rows>& buffer = filling_[index];
    if (!buffer && !spare_.empty()) {
      buffer = std::move(spare_.back());
      spare_.pop_back();
    }
    if (!buffer) buffer = std::make_unique<routed_rows>();
    buffer->append(router_->columns(), routed);
    if (buffer->rows() >= buffer_rows || buffer->bytes() >= buffer_bytes) enqueue(index);
  }
  return true;
}

void row_shuffle::port::enqueue(std::size_t index) {
  partition& to = shared_.partitions_[index];
  const std::lock_guard lock(to.queue_mutex);
  to.queued_bytes += filling_[index]->bytes();
  if (to.queued_bytes > shared_.longest_queue_) backed_up_.push_back(index);
  to.queue.push_back(std::move(filling_[index]));
}

void row_shuffle::port::send_rest() {
  for (std::size_t index = 0; index < filling_.size(); ++index)
    if (filling_[index]) enqueue(index);
}

void row_shuffle::port::receive() {
  for (const std::size_t index : std::exchange(backed_up_, {})) {
    partition& other = shared_.partitions_[index];
    const std::lock_guard lock(other.groups_mutex);
    empty_queue(other);
  }
  if (own_ >= shared_.size()) return;
  // Several buffers at a time, since sending has meanwhile pushed some of the table out of the
  // cache.
  if (partition& own = shared_.partitions_[own_]; own.queued_bytes >= 2 * buffer_bytes)
    if (const std::unique_lock lock(own.groups_mutex, std::try_to_lock); lock) empty_queue(own);
}

void row_shuffle::port::empty_queue(partition& from) {
  {
    const std::lock_guard lock(from.queue_mutex);
    std::swap(taken_, from.queue);
    from.queued_bytes = 0;
  }
  // Enough for a long queue, since freeing buffers and faulting new ones in stalls all threads.
  const std::size_t most_spares = shared_.size() + shared_.longest_queue_ / buffer_bytes * 2;
  for (std::unique_ptr<routed_rows>& buffer : taken_) {
    buffer->view(views_);
    for (std::size_t left = buffer->rows(); left != 0;) {
      const std::size_t rows = std::min(left, rows_per_batch);
      aggregate_({rows, views_.data(), views_.size()}, from.groups);
      for (column_view& view : views_) view = view.from(rows);
      left -= rows;
    }
    if (spare_.size() >= most_spares || buffer->bytes() > 2 * buffer_bytes) continue;
    buffer->clear();
    spare_.push_back(std::move(buffer));
  }
  taken_.clear();
}

void row_shuffle::port::finish(std::size_t index, entry_output& out) {
  partition& own = shared_.partitions_[index];
  empty_queue(own);
  own.groups.flush(out);
  own.groups.logs().clear();
}

}  // namespace twinfold::cpu
