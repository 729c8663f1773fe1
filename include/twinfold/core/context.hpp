#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string_view>

namespace twinfold {

/// Where a job runs. The result is the same bytes for every choice.
enum class device {
  automatic,  ///< The CPU, joined by a GPU where there is one and the input is long enough.
  cpu,
  gpu,   ///< The CPU only reads. Throws device_error where no GPU can be used.
  both,  ///< Each takes work as fast as it can. Throws like `gpu`.
};

struct progress {
  std::string_view phase;  ///< "reading" counts bytes; "writing" counts parts of the output.
  std::uint64_t done = 0;
  std::optional<std::uint64_t> total = {};  ///< Unknown for a pipe.
};

struct context_options {
  twinfold::device device = device::automatic;
  /// 0 means every core that the process may use.
  unsigned threads = 0;
  /// Fixes the part, from 0 to 1, of the bytes to map and the keys to reduce that goes to the GPU.
  /// Implies `device::both`.
  std::optional<double> gpu_share = {};
  /// Has the GPU only map, and leaves the grouping and ordering of what it emits to the CPU.
  bool sort_on_cpu = false;
  /// The bytes that a worker takes at a time, up to 64 MiB. 0 picks a size for the device.
  std::size_t chunk_size = 0;
  /// Called about ten times a second, from any worker but by one at a time.
  std::function<void(const progress&)> on_progress = {};
};

namespace detail {
class context_state;
}

/// Owns the threads and the GPU's memory, so that runs after the first start at once.
///
/// Making one starts neither threads nor CUDA. Copies share their resources, and several threads
/// may run jobs on one context at a time.
class context {
 public:
  /// Throws usage_error for options out of range or at odds with each other.
  explicit context(context_options options = {});

  /// The options in force, with `threads` and `device` filled in.
  const context_options& options() const;

 private:
  friend class detail::context_state;
  std::shared_ptr<detail::context_state> state_;
};

}  // namespace twinfold
