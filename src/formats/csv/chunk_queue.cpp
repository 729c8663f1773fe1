#include "formats/csv/chunk_queue.hpp"

#include <utility>

#include "formats/csv/source_reader.hpp"

namespace twinfold::detail {
namespace {

// Opening a pipe may wait for a writer that is still busy with the source before it.
bool may_open_early(const source& origin) {
  try {
    return probe_size(origin).has_value();
  } catch (const input_error&) {
    return false;
  }
}

}  // namespace

chunk_queue::chunk_queue(const input_plan& plan, const input_share& share, std::size_t longest,
                         std::shared_ptr<stream_means> means)
    : plan_(plan),
      share_(share),
      longest_(longest),
      means_(std::move(means)),
      size_(plan.size(share)) {}

std::size_t chunk_queue::space_for(std::size_t range_size) const {
  return source_reader::margins + divide_up(range_size, plan_.item_size) * plan_.item_size;
}

std::optional<chunk> chunk_queue::take(std::span<char> space, std::string& overflow) {
  for (;;) {
    auto [reader, claiming] = next_turn();
    if (!reader) return std::nullopt;
    if (reader->is_exhausted()) continue;
    source_reader::outcome taken = reader->take(std::move(claiming), space, overflow);
    bytes_claimed_ += taken.stored_bytes;
    if (taken.failure)
      failure_.offer(taken.part.origin.order + 1, taken.failure, taken.part.origin.source);
    return std::move(taken.part);
  }
}

// Each archive that is being read fills a window of its own.
std::size_t chunk_queue::most_readers() const {
  const std::size_t window = means_ ? means_->largest_window.load() : 0;
  return window == 0 ? SIZE_MAX : std::max<std::size_t>(means_->budget.limit() / 2 / window, 1);
}

chunk_queue::turn chunk_queue::next_turn() {
  std::unique_lock lock(mutex_);
  std::erase_if(readers_, [&](const auto& reader) {
    return reader->is_exhausted() || failure_.is_at_or_before(reader->last_order());
  });
  const std::size_t most = most_readers();
  const std::span in_use = std::span(readers_).first(std::min(readers_.size(), most));
  for (const auto& reader : in_use)
    if (std::unique_lock claiming(reader->claim_mutex, std::try_to_lock); claiming)
      return {reader, std::move(claiming)};

  const std::size_t next = share_.begin.source + logs_.size();
  if (!failure_.has_happened() && next < plan_.sources.size() && share_.has_part_of(next) &&
      readers_.size() < most && (readers_.empty() || may_open_early(plan_.sources[next]))) {
    const auto& log = logs_.emplace_back(std::make_shared<source_log>());
    const auto& reader = readers_.emplace_back(
        std::make_shared<source_reader>(plan_, next, share_, longest_, log, means_));
    return {reader, std::unique_lock(reader->claim_mutex)};
  }
  if (readers_.empty()) return {};
  // NOLINTNEXTLINE(performance-unnecessary-copy-initialization): it must outlast the lock.
  const std::shared_ptr<source_reader> reader = in_use[waits_++ % in_use.size()];
  lock.unlock();
  return {reader, std::unique_lock(reader->claim_mutex)};
}

void chunk_queue::conclude(statistics& stats) const {
  failure_.rethrow();
  add_logs(logs_, stats);
}

}  // namespace twinfold::detail
