// The one queue that all workers take their input from, whichever device they serve. They take from
// the earliest source that no other is busy with. A file keeps none waiting, so its chunks go out
// in order; an archive decompresses on one core at a time, so the others go on to the next sources.
#pragma once
#include <atomic>
#include <cstdint>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/csv/chunk.hpp"
#include "formats/first_failure.hpp"
#include "formats/input_plan.hpp"

namespace twinfold::detail {

class source_reader;

class chunk_queue {
 public:
  /// Throws input_error for a source that is absent. A record may have `longest` bytes.
  explicit chunk_queue(const input_plan& plan, const input_share& share = {},
                       std::size_t longest = longest_record,
                       std::shared_ptr<stream_means> means = {});

  const input_size& size() const { return size_; }
  /// Of `size().stored`.
  std::uint64_t bytes_claimed() const { return bytes_claimed_.load(std::memory_order_relaxed); }

  /// The space that a taker needs for ranges of about `range_size` bytes.
  std::size_t space_for(std::size_t range_size) const;

  /// Reads the next range into `space`, which is aligned to 16 bytes. The chunk lies there, or in
  /// `overflow` where its first record is long; it is empty where no record ends in the range.
  /// Returns nothing at the end of the input, and once all before a failure has been handed out.
  std::optional<chunk> take(std::span<char> space, std::string& overflow);

  /// Nothing after the first failure is handed out.
  first_failure& failure() { return failure_; }

  /// For when all takers are done. Throws the first failure, or else adds what the reading found.
  void conclude(statistics& stats) const;
  /// Of the sources of its share, in order.
  const source_logs& logs() const { return logs_; }

 private:
  struct turn {
    std::shared_ptr<source_reader> reader;
    std::unique_lock<std::mutex> claiming;
  };

  std::size_t most_readers() const;
  turn next_turn();

  const input_plan& plan_;
  const input_share share_;
  const std::size_t longest_;
  const std::shared_ptr<stream_means> means_;
  const input_size size_;
  std::atomic<std::uint64_t> bytes_claimed_ = 0;

  std::mutex mutex_;
  std::vector<std::shared_ptr<source_reader>> readers_;  // Those with ranges left, in order.
  source_logs logs_;                                     // Of all that have been begun.
  std::size_t waits_ = 0;
  first_failure failure_;
};

}  // namespace twinfold::detail
