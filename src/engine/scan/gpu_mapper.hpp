// Takes records to a GPU's sink, for code that knows nothing of CUDA.
#pragma once
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/gpu_support.hpp"
#include "engine/gpu_sinks.hpp"
#include "formats/csv/chunk.hpp"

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
};

/// A whole input in device memory.
struct kept_batches;

class mapper {
 public:
  struct settings {
    std::size_t space_size = 0;  ///< Of `feeder::next_space`.
    std::size_t batch_size = 0;  ///< The most that is wanted; 0 where there will be no feeders.
    bool keeps_batches = false;
    /// A full GPU hands what it holds to the host and starts afresh, or else leaves the rest of the
    /// input to the CPU. It does that too where even one batch finds no room.
    bool starts_afresh = false;
  };

  struct summary {
    std::uint64_t bytes = 0;
    std::uint64_t bare_rows = 0;
    std::string why_retired;
    std::shared_ptr<const kept_batches> kept;
  };

  virtual ~mapper() = default;

  // In each of these ways in, `on_host` gets the records that the GPU could not finish.
  virtual std::unique_ptr<feeder> make_feeder(map_on_host on_host) = 0;
  virtual void map_kept(const kept_batches& batches, const map_on_host& on_host) = 0;
  /// `records` start at the index `first` of their table. One worker at a time may call.
  virtual void map_table(const detail::table_view& records, device where, std::size_t first,
                         const std::function<bool()>& on_host) = 0;

  /// The same for the rows of a frame, laid out on the host, of which `order` is the first's.
  virtual void map_rows(const detail::record_batch& records, std::uint64_t order,
                        const std::function<bool()>& on_host) = 0;
  /// The same for a sink that takes columns.
  virtual void map_columns(const detail::column_batch& batch, device where, bool is_whole_input,
                           const std::function<bool()>& on_host) = 0;

  virtual bool is_retired() const = 0;
  /// Call it once, when all records are in.
  virtual summary conclude() = 0;
};

std::unique_ptr<mapper> make_mapper(session& gpu, sink& into, const mapper::settings& chosen);

}  // namespace twinfold::gpu
