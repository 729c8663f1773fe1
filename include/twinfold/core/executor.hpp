#pragma once
#include <cstddef>
#include <functional>
#include <optional>
#include <utility>

#include "twinfold/core/context.hpp"

struct CUstream_st;  // What a cudaStream_t points to, so that this header needs no toolkit.

namespace twinfold {

/// Where a call on arrays runs, and so where its arrays are. Cheap to make and to copy.
class executor {
 public:
  bool is_gpu() const { return !threads_; }
  CUstream_st* stream() const { return stream_; }

  /// Whether a call reads its sizes or offsets for faults before it writes anything. On the CPU it
  /// always does. On the GPU that costs a pass and a wait, so it must be asked for.
  bool is_checked() const { return is_checked_; }
  [[nodiscard]] executor checked() const {
    executor copy = *this;
    copy.is_checked_ = true;
    return copy;
  }

  /// Returns once all calls so far have finished. Throws device_error where one failed.
  void wait() const;

 private:
  friend executor on_cpu(context ctx);
  friend executor on_gpu(CUstream_st* stream);
  friend class detail::context_state;

  executor(std::optional<context> threads, CUstream_st* stream)
      : threads_(std::move(threads)), stream_(stream), is_checked_(!is_gpu()) {}

  std::optional<context> threads_;
  CUstream_st* stream_;
  bool is_checked_;
};

/// Arrays are in host memory. A call runs on the threads of `ctx`, and is done when it returns.
executor on_cpu(context ctx = context());

/// Arrays are in the memory of the calling thread's current GPU. A call is queued on `stream`, and
/// its arrays must live until that has run. Throws device_error where no GPU can be used.
executor on_gpu(CUstream_st* stream = nullptr);

namespace detail {

/// Cuts 0 .. count into ranges of `grain`, and calls task(begin, end) for each on a CPU executor.
void for_each_range(const executor& on, std::size_t count, std::size_t grain,
                    const std::function<void(std::size_t, std::size_t)>& task);

}  // namespace detail
}  // namespace twinfold
