// Gathers the workers' chunks into large batches in device memory. While one batch is mapped, the
// copies into the next go on.
#pragma once
#include <array>
#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <vector>

#include "core/gpu/runtime.hpp"
#include "formats/csv/chunk.hpp"

namespace twinfold::gpu {

/// Chunks with one layout, end to end, in the order that they arrived.
struct batch {
  struct piece {
    detail::chunk_origin origin;
    std::size_t size;
  };

  device_array<char> text;
  std::size_t size = 0;
  bool may_have_quotes = false;
  std::vector<piece> pieces = {};
  event copied = make_event();

  const detail::record_layout& layout() const { return pieces.front().origin.source->layout; }
};

class batch_ring {
 public:
  /// Called for each batch in turn, by one worker at a time. Work on it must wait for `copied`,
  /// and have finished reading it on return.
  using processor = std::function<void(batch&)>;

  explicit batch_ring(std::size_t batch_size);

  /// Starts copying `part`, and records `copied` for when its memory may be used again. Then
  /// processes the full batches, unless another worker is at it. Returns false, and takes nothing,
  /// where a batch would have to grow and cannot.
  bool submit(const detail::chunk& part, cudaEvent_t copied, const processor& process);

  /// Processes all that is left. No other worker may be submitting.
  void finish(const processor& process);

  /// How many of the workers the GPU can do without: one more after each batch that leaves the ring
  /// backed up, and one fewer after each that leaves it nearly empty.
  unsigned spare_workers() const { return spare_workers_; }
  /// Counts a worker in, and returns how many came before it.
  unsigned add_worker() { return workers_++; }

 private:
  batch empty_batch() const { return {device_array<char>(copies_.get())}; }
  batch& filling() { return batches_[sealed_ % batches_.size()]; }
  bool all_are_full() const { return sealed_ - processed_ == batches_.size(); }
  void seal();
  void process_full_batches(std::unique_lock<std::mutex>& lock, const processor& process);

  std::size_t batch_size_;
  stream copies_ = make_stream();
  std::array<batch, 4> batches_ = {empty_batch(), empty_batch(), empty_batch(), empty_batch()};

  std::mutex mutex_;
  std::condition_variable changed_;
  std::uint64_t sealed_ = 0;
  std::uint64_t processed_ = 0;
  bool is_processing_ = false;
  std::atomic<unsigned> workers_ = 0;
  std::atomic<unsigned> spare_workers_ = 0;
};

}  // namespace twinfold::gpu
