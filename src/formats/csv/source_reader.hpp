// Cuts one source into chunks, for many takers at once.
//
// A taker claims a byte range of the size that it wants, and reads and surveys it while the others
// do theirs. The ranges are then linked in order, which is cheap: each learns the quote state at
// its start and gets the unfinished record before it. So a taker owns the records that end in its
// range, nothing is guessed or redone, and files, streams and memory all work alike.
#pragma once
#include <atomic>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <span>
#include <string>
#include <vector>

#include "formats/csv/chunk.hpp"
#include "formats/csv/cpu/structurals.hpp"
#include "formats/csv/line_ends.hpp"
#include "formats/csv/text_state.hpp"
#include "formats/input_plan.hpp"
#include "twinfold/io/detail/record_batch.hpp"

namespace twinfold::detail {

class source_reader {
 public:
  /// Before each range, for the unfinished record of the one before.
  static constexpr std::size_t headroom = 16 << 10;
  /// All of a taker's space but the range. The 1 is for a last line end that is missing.
  static constexpr std::size_t margins = headroom + 1 + text_padding;

  struct outcome {
    chunk part;
    std::uint64_t stored_bytes = 0;
    std::exception_ptr failure;  ///< Of what follows `part`.
  };

  /// The source is opened by the first taker.
  source_reader(const input_plan& plan, std::size_t index, const input_share& share,
                std::size_t longest, std::shared_ptr<source_log> log,
                std::shared_ptr<stream_means> means);

  std::mutex claim_mutex;

  bool is_exhausted() const { return is_exhausted_; }
  /// Above the order of all its chunks, and below those of later sources.
  std::uint64_t last_order() const;

  /// `claiming` holds `claim_mutex`, and the reader is not exhausted.
  outcome take(std::unique_lock<std::mutex> claiming, std::span<char> space, std::string& overflow);

 private:
  struct ticket;

  void open();
  void claim(ticket& range, std::span<char> into);
  void link_in_order(ticket& range);
  void link(ticket& range);
  void link_records(ticket& range);

  const input_plan& plan_;
  const std::size_t index_;
  const std::uint64_t begin_;  // Or 0, as is the next, where no other rank has that end.
  const std::uint64_t end_;
  const std::size_t longest_;
  const std::shared_ptr<source_log> log_;
  const std::shared_ptr<stream_means> means_;

  std::shared_ptr<const open_source> source_;
  std::uint64_t next_offset_ = 0;
  std::uint64_t next_ticket_ = 0;
  std::uint64_t stored_offset_ = 0;
  std::atomic<bool> is_exhausted_ = false;

  std::mutex link_mutex_;
  std::condition_variable linked_;
  std::vector<ticket*> waiting_;
  std::atomic<std::uint64_t> tickets_linked_ = 0;
  text_state state_;
  std::string unfinished_;
  text_counts unfinished_counts_;
  std::uint64_t unfinished_line_ = 1;
  bool broken_ = false;  // A range failed, so those after it cannot be linked.
};

struct record_end {
  std::uint64_t offset;
  std::uint64_t lines;  ///< The line ends on the way to it.
};

/// The end of the last record from `begin` to `end` of a source with a size, or else `begin`. That
/// is taken to be outside quotes. It reads all between the two, but parses and keeps nothing.
record_end last_record_end(const open_source& source, std::uint64_t begin, std::uint64_t end);

}  // namespace twinfold::detail
