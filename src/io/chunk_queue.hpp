// The one queue that all workers take their input from, whichever device they serve.
//
// A taker claims a byte range of the size that it wants, and reads and surveys it while the others
// do theirs. The ranges are then linked in order, which is cheap: each learns the quote state at
// its start and gets the unfinished record before it. So a taker owns the records that end in its
// range, no byte is read twice, and files, pipes and memory all work alike.
#pragma once
#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "io/chunk.hpp"
#include "io/input_plan.hpp"
#include "io/quotes.hpp"

namespace twinfold::detail {

class chunk_queue {
 public:
  /// Throws input_error for a source that is absent.
  explicit chunk_queue(const input_plan& plan);

  std::optional<std::uint64_t> total_size() const { return total_size_; }
  std::uint64_t bytes_claimed() const { return bytes_claimed_.load(std::memory_order_relaxed); }
  /// Rows of bare delimiters above the headers. Valid once all takers are done.
  std::uint64_t bare_rows() const { return bare_rows_; }

  /// The space that a taker needs for ranges of about `range_size` bytes.
  std::size_t space_for(std::size_t range_size) const;

  /// Reads the next range into `space`, which is aligned to 16 bytes. The chunk lies there, or in
  /// `overflow` where its first record is long; it is empty where no record ends in the range.
  /// Returns nothing at the end of the input, and after a failure.
  std::optional<chunk> take(std::span<char> space, std::string& overflow);

  /// Hands out no more, and keeps `failure` if none came earlier in the input. Chunks already
  /// taken must still be mapped, since one of them may fail earlier yet.
  void fail(std::uint64_t order, std::exception_ptr failure);
  void throw_first_failure() const;

 private:
  struct ticket;

  bool claim(ticket& range, std::span<char> into);
  void link_in_order(ticket& range);
  void link(ticket& range);
  void link_records(ticket& range);

  const input_plan& plan_;
  std::optional<std::uint64_t> total_size_;

  std::mutex claim_mutex_;
  std::shared_ptr<const open_source> current_;
  std::size_t next_source_ = 0;
  std::uint64_t next_offset_ = 0;
  std::uint64_t next_ticket_ = 0;
  std::uint64_t bare_rows_ = 0;
  std::atomic<std::uint64_t> bytes_claimed_ = 0;

  std::mutex link_mutex_;
  std::condition_variable linked_;
  std::vector<ticket*> waiting_;
  std::atomic<std::uint64_t> tickets_linked_ = 0;
  quote_state state_ = quote_state::may_open;
  std::string unfinished_;
  std::uint64_t line_ = 1;
  bool broken_ = false;  // A range failed, so those after it cannot be linked.

  std::mutex failure_mutex_;
  std::atomic<bool> stopped_ = false;
  std::exception_ptr failure_;
  std::uint64_t failure_order_ = 0;
};

}  // namespace twinfold::detail
