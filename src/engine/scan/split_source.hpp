// Where a run's records come from: sources, sources kept on the GPU, or an earlier result.
#pragma once
#include <exception>
#include <memory>
#include <optional>

#include "engine/cpu/sink.hpp"
#include "engine/scan/gpu_mapper.hpp"
#include "engine/scan/sharing.hpp"
#include "formats/input_plan.hpp"

namespace twinfold::detail {

/// A thread's place in a run.
struct alignas(64) worker {
  std::size_t worker_index;
  cpu::sink& sink;
  std::uint64_t bytes = 0;  ///< Mapped on its core, as are the records.
  std::uint64_t records = 0;
  double seconds_worked = 0;
  bool knows_gpu = false;  ///< Its thread has been told which one to use.
};

class split_source {
 public:
  struct piece {
    std::size_t bytes;
    double reading_seconds;
  };

  virtual ~split_source() = default;

  /// About the bytes to map, where that is known.
  virtual std::optional<std::uint64_t> size() const = 0;
  virtual std::optional<progress> so_far() const { return {}; }
  virtual void prepare(std::size_t /*workers*/, const chunk_sizes& /*sizes*/) {}
  virtual gpu::mapper::settings gpu_settings() const { return {}; }
  /// Where the records are on a GPU already, which is then to map them all.
  virtual std::optional<int> home_gpu() const { return {}; }

  /// Maps the next piece, of about `bytes`. Returns nothing where none is left.
  virtual std::optional<piece> map_on_core(worker& self, std::size_t bytes) = 0;

  /// Gets a worker ready to feed the GPU. Returns whether the GPU could use one more just now.
  virtual bool join_gpu(worker& self, gpu::mapper& gpu) = 0;
  /// Returns false where no piece is left.
  virtual bool feed_gpu(worker& self, gpu::mapper& gpu) = 0;

  /// Stops all, for a failure that is not the input's.
  virtual void fail(std::exception_ptr failure) = 0;
  /// For when all workers are done. Throws the first failure, or else adds what the reading found.
  virtual void conclude(statistics& stats) = 0;
  /// Follows `conclude`. For JSON, as `jsonl::check_fields_met` takes them.
  virtual std::vector<std::string> fields_met() const { return {}; }
  /// Follows `conclude`, where the GPU was told to keep its batches.
  virtual void keep(const std::shared_ptr<const gpu::kept_batches>& /*batches*/) {}
};

/// With `logs`, it leaves those of the sources there and not in the statistics.
std::unique_ptr<split_source> splits_of_sources(const input_plan& plan, kept_input* kept,
                                                context_state& ctx, const input_share& share = {},
                                                source_logs* logs = nullptr);

/// For the cores of one process. A sink's `order` is the chunk's number, from 0 with no gaps.
std::unique_ptr<split_source> numbered_splits(const input_plan& plan, context_state& ctx);

/// With `keys`, the records are groups to reduce, and a message names one by its key. Lower ranks
/// have `first_index` records.
std::unique_ptr<split_source> splits_of_result(const result_body& earlier, context_state& ctx,
                                               std::optional<plain_order> keys,
                                               std::size_t first_index);

}  // namespace twinfold::detail
