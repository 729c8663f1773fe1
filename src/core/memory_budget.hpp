// The limit on memory, less what the program itself takes, is cut in two. *Held* memory is counted:
// tables, pairs and results, which go to disk once it is full. *Scratch* is not: each stage sizes
// its buffers to fit it.
//
// A *long* entry fits neither. It lies on disk, and few threads at a time may load one.
#pragma once
#include <algorithm>
#include <atomic>
#include <cstddef>
#include <utility>

namespace twinfold::detail {

class memory_budget {
 public:
  memory_budget(std::size_t limit, unsigned threads);

  static unsigned most_threads(std::size_t limit);

  std::size_t limit() const { return limit_; }
  /// The most that one row, or the values of one key to reduce, may take.
  std::size_t longest_record() const { return limit_ / 4; }
  std::size_t longest_usual_entry() const { return longest_usual_entry_; }
  bool is_long_entry(std::size_t bytes) const { return bytes > longest_usual_entry_; }
  /// How many threads may each work on an entry of `bytes`.
  std::size_t threads_for_entry(std::size_t bytes) const;
  std::size_t scratch_per_thread() const { return scratch_per_thread_; }
  /// How much held memory a worker should take at a time. A power of two.
  std::size_t region_size() const { return region_size_; }

  /// The held memory that is left.
  std::size_t room() const {
    return capacity_ - std::min(capacity_, held_.load(std::memory_order_relaxed));
  }
  bool is_full() const { return room() == 0; }

 private:
  friend class memory_claim;

  std::size_t limit_;
  std::size_t longest_usual_entry_;
  std::size_t scratch_per_thread_;
  std::size_t capacity_;
  std::size_t region_size_;
  std::atomic<std::size_t> held_ = 0;
};

/// Counts bytes as held until it ends.
class memory_claim {
 public:
  explicit memory_claim(memory_budget& budget, std::size_t bytes = 0) : budget_(&budget) {
    add(bytes);
  }
  memory_claim(memory_claim&& other) noexcept
      : budget_(other.budget_), bytes_(std::exchange(other.bytes_, 0)) {}
  ~memory_claim() { budget_->held_ -= bytes_; }

  memory_budget& budget() const { return *budget_; }
  std::size_t size() const { return bytes_; }

  void add(std::size_t bytes) {
    bytes_ += bytes;
    budget_->held_ += bytes;
  }

 private:
  memory_budget* budget_;
  std::size_t bytes_ = 0;
};

}  // namespace twinfold::detail
