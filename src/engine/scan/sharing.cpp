#include "engine/scan/sharing.hpp"

#include <algorithm>
#include <cmath>

namespace twinfold::detail {
namespace {

constexpr std::size_t cpu_chunk = 256 << 10;
// Two of these and their margins fill two huge pages.
constexpr std::size_t gpu_chunk = (2 << 20) - (32 << 10);
constexpr std::size_t chunks_per_batch = 48;
constexpr std::size_t largest_batch = 256 << 20;
constexpr std::size_t fewest_shared_chunks = 64;

// Measured on an H200: the start phase, and all else that a short run takes longer with a GPU.
constexpr double gpu_start_seconds = 0.2;
constexpr double gpu_stop_seconds = 0.14;
constexpr double warm_gpu_seconds = 0.03;

// A worker's first moments go partly to faulting in memory, and make the CPU seem slow.
constexpr double warm_up_seconds = 0.006;
// A pace that has been watched for this long is taken at half its time, and less so from then on.
constexpr double doubtful_seconds = 0.008;

}  // namespace

chunk_sizes choose_chunk_sizes(const context_options& options, const memory_budget& budget,
                               std::optional<std::uint64_t> total) {
  const std::size_t most = budget.scratch_per_thread() / 4;
  std::size_t shared = options.chunk_size != 0 ? options.chunk_size : gpu_chunk;
  if (options.chunk_size == 0 && options.gpu_share && total)
    shared = std::clamp(*total / fewest_shared_chunks, std::size_t{1}, shared);
  shared = std::min(shared, most);
  if (options.gpu_memory != 0)
    shared = std::min(shared, options.gpu_memory / memory_per_batch_byte);
  const std::size_t batch = std::min(chunks_per_batch * shared, largest_batch);
  return {
      .cpu_alone = std::min(options.chunk_size != 0 ? options.chunk_size : cpu_chunk, most),
      .with_gpu = shared,
      .gpu_batch = std::min(batch, total.value_or(batch) + 1),
  };
}

bool is_gpu_turn(std::uint64_t turn, double share) {
  const auto turns = static_cast<double>(turn);
  return std::floor((turns + 1) * share) > std::floor(turns * share);
}

void pace_meter::add(std::size_t bytes, double seconds, double reading_seconds, double worked) {
  if (worked < warm_up_seconds) return;
  bytes_ += bytes;  // First, so that a reader in between errs towards the CPU.
  reading_seconds_ += reading_seconds;
  seconds_ += seconds;
}

cpu_pace pace_meter::pace(std::size_t workers, std::optional<std::uint64_t> bytes_total) const {
  const double seconds = seconds_;
  return {seconds / static_cast<double>(workers), seconds > 0 ? reading_seconds_ / seconds : 0,
          bytes_, bytes_total};
}

bool gpu_would_pay(const cpu_pace& pace, bool gpu_is_started) {
  if (pace.seconds < doubtful_seconds || pace.bytes_done == 0) return false;
  // A pipe is taken to have as long to go as it has gone.
  const auto done = static_cast<double>(pace.bytes_done);
  const double left = pace.bytes_total ? static_cast<double>(*pace.bytes_total) / done - 1 : 1;
  const double sure_seconds = pace.seconds * pace.seconds / (pace.seconds + doubtful_seconds);
  const double with_gpu = left * sure_seconds - (gpu_is_started ? 0 : gpu_start_seconds);
  return with_gpu * std::max(1 - pace.reading_share, 0.0) >
         (gpu_is_started ? warm_gpu_seconds : gpu_stop_seconds);
}

}  // namespace twinfold::detail
