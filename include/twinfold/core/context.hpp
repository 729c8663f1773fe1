#pragma once
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

namespace twinfold {

class communicator;

/// Where a job runs. The result is the same bytes for every choice.
enum class device {
  automatic,  ///< The CPU, joined by a GPU where there is one and the input is long enough.
  cpu,
  gpu,   ///< The CPU only reads. Throws device_error where no GPU can be used.
  both,  ///< Each takes work as fast as it can. Throws like `gpu`.
};

struct progress {
  /// "reading" counts bytes. "ordering" and "writing" count parts of the work.
  std::string_view phase;
  std::uint64_t done = 0;
  std::optional<std::uint64_t> total = {};  ///< Unknown for a pipe.
};

struct context_options {
  twinfold::device device = device::automatic;
  /// 0 means this rank's share of the cores that it may use. Fewer run where `memory` is short.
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

  /// The bytes that the process may hold, past which runs spill to disk. 0 means 75% of what it may
  /// use, divided among the ranks of its machine. All runs and results of a context share it.
  std::size_t memory = 0;
  /// The same for the GPU, past which it hands its work to the host. Other contexts do not count.
  std::size_t gpu_memory = 0;
  /// The folder for what is spilled. Empty means TMPDIR, or else /tmp.
  std::string temp_dir = {};
  /// The ranks that share `run`, `group` and `count`. All make the same calls, one at a time.
  /// It must outlast those calls; see docs/scaling.md.
  communicator* ranks = nullptr;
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

  /// The options in force, with `threads`, `device`, `memory` and `temp_dir` filled in.
  const context_options& options() const;

 private:
  friend class detail::context_state;
  std::shared_ptr<detail::context_state> state_;
};

}  // namespace twinfold
