// How the input is shared between the CPU and the GPU.
#pragma once
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "core/memory_budget.hpp"
#include "twinfold/core/context.hpp"

namespace twinfold::detail {

/// A batch's records, pairs and sorts take about a third of this, which leaves the rest for groups.
inline constexpr std::size_t memory_per_batch_byte = 64;

struct chunk_sizes {
  std::size_t cpu_alone;
  /// For both devices once the GPU has joined: a taker waits for the range before its own to be
  /// read, so small ranges among large ones would mostly wait.
  std::size_t with_gpu;
  std::size_t gpu_batch;
};

chunk_sizes choose_chunk_sizes(const context_options& options, const memory_budget& budget,
                               std::optional<std::uint64_t> total);

/// Whether the range with this number goes to the GPU, so that it gets `share` of them, evenly.
bool is_gpu_turn(std::uint64_t turn, double share);

/// How a run on the CPU alone has gone so far.
struct cpu_pace {
  double seconds;        ///< That the mean worker has spent on `bytes_done`.
  double reading_share;  ///< Of the workers' time: what feeding a GPU would take. It may pass 1.
  std::uint64_t bytes_done;
  std::optional<std::uint64_t> bytes_total;
};

/// Adds up the chunks that the workers have finished, once they have warmed up.
class pace_meter {
 public:
  /// `worked` is all the time that this worker had spent before.
  void add(std::size_t bytes, double seconds, double reading_seconds, double worked);
  cpu_pace pace(std::size_t workers, std::optional<std::uint64_t> bytes_total) const;

 private:
  std::atomic<std::uint64_t> bytes_ = 0;
  std::atomic<double> seconds_ = 0;
  std::atomic<double> reading_seconds_ = 0;
};

/// Whether the run would end sooner with a GPU, counting the time to start and stop one.
bool gpu_would_pay(const cpu_pace& pace, bool gpu_is_started);

}  // namespace twinfold::detail
