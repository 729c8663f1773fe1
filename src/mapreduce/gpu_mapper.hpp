// The GPU's side of a run, for code that knows nothing of CUDA. `gpu/` or `no_gpu/` provides it.
#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "core/gpu_support.hpp"
#include "core/memory.hpp"
#include "io/chunk.hpp"
#include "mapreduce/entries.hpp"

namespace twinfold::gpu {

/// Maps a chunk on the calling worker's core, and returns false where it holds a bad record.
using map_on_host = std::function<bool(const detail::chunk&)>;

/// One worker's link to the GPU. There is no thread for the GPU: the workers read for it, and
/// whichever completes a batch runs its kernels.
class feeder {
 public:
  virtual ~feeder() = default;

  /// False while the other workers keep the GPU busy, so that this one does better to map on its
  /// core.
  virtual bool is_needed() const = 0;
  /// Pinned memory to take the next chunk into.
  virtual std::span<char> next_space() = 0;
  virtual void submit(const detail::chunk& part) = 0;
  /// Maps all that any worker has submitted.
  virtual void finish() = 0;

  /// Copies one slice of the GPU's groups, as whole entries, to a block from `pool`.
  virtual detail::entry_block fetch_slice(std::size_t index, detail::memory_pool& pool) = 0;
};

class mapper {
 public:
  struct settings {
    std::size_t space_size;  ///< Of `feeder::next_space`.
    std::size_t batch_size;
    bool may_retire;  ///< Whether a GPU that runs out of memory leaves the rest to the CPU.
  };

  struct summary {
    phase_statistics map;  ///< All but the time.
    std::uint64_t bare_rows = 0;
    std::size_t slices = 0;
    std::string why_retired;
  };

  virtual ~mapper() = default;

  /// `on_host` gets the chunks of a batch that the GPU could not finish.
  virtual std::unique_ptr<feeder> make_feeder(map_on_host on_host) = 0;

  /// Call it once, after `feeder::finish` and before `feeder::fetch_slice`.
  virtual summary conclude() = 0;
};

std::unique_ptr<mapper> make_mapper(session& gpu, const detail::combiner& with,
                                    const mapper::settings& chosen);

}  // namespace twinfold::gpu
