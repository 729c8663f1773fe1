#include "twinfold/core/context.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "core/context_state.hpp"
#include "core/gpu_support.hpp"
#include "core/process_limits.hpp"
#include "core/temporary_file.hpp"
#include "twinfold/cluster/communicator.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold {
namespace {

constexpr unsigned most_threads = 4096;
constexpr std::size_t largest_chunk = std::size_t{64} << 20;
constexpr std::size_t least_memory = 64 << 10;
constexpr std::size_t addresses_per_thread = 68 << 20;  // A stack, and a heap that glibc reserves.
constexpr double seconds_between_reports = 0.1;

gpu::node_place place_of(const communicator* ranks) {
  if (ranks == nullptr) return {};
  return {ranks->rank_on_node(), ranks->size_on_node()};
}

void settle_memory(context_options& options) {
  for (const auto& [flag, size] :
       {std::pair("--memory", options.memory), std::pair("--gpu-memory", options.gpu_memory)})
    if (size != 0 && size < least_memory)
      throw usage_error(fmt::format("no job can run in {} bytes", size),
                        fmt::format("Give {} a size with its unit, like 512M or 2G.", flag));
  if (options.memory == 0)
    options.memory = detail::usable_memory(place_of(options.ranks).ranks) / 4 * 3;
  options.threads = std::min(options.threads, detail::memory_budget::most_threads(options.memory));
  if (const auto left = detail::address_space_left())
    options.threads = static_cast<unsigned>(
        std::min<std::uint64_t>(options.threads, 1 + *left / 4 / addresses_per_thread));

  if (!options.temp_dir.empty()) {
    const detail::temporary_file trial(options.temp_dir);  // Now, and not after an hour of work.
  }
  options.temp_dir = detail::temporary_folder(options.temp_dir);
}

context_options settled(context_options options) {
  if (options.threads > most_threads)
    throw usage_error(fmt::format("{} threads are too many", options.threads),
                      fmt::format("Give --threads at most {}.", most_threads));
  if (options.threads == 0)
    options.threads =
        options.ranks == nullptr
            ? detail::usable_cores()
            : detail::usable_cores(options.ranks->size_on_node(), options.ranks->size_on_cores());
  if (options.chunk_size > largest_chunk)
    throw usage_error(fmt::format("a chunk of {} bytes is too large", options.chunk_size),
                      "Give --chunk-size at most 64M.");
  if (options.gpu_share) {
    if (!(*options.gpu_share >= 0 && *options.gpu_share <= 1))
      throw usage_error(fmt::format("the GPU cannot take a share of {}", *options.gpu_share),
                        "Give --gpu-share a number from 0 to 1.");
    if (options.device == device::cpu || options.device == device::gpu)
      throw usage_error("--gpu-share splits the work between two devices, but one was chosen",
                        "Use it with --device both.");
    options.device = device::both;
  }
  settle_memory(options);
  return options;
}

}  // namespace

context::context(context_options options)
    : state_(std::make_shared<detail::context_state>(settled(std::move(options)))) {}

const context_options& context::options() const { return state_->options(); }

namespace detail {

context_state::context_state(context_options options)
    : options_(std::move(options)),
      threads_(options_.threads),
      budget_(options_.memory, options_.threads),
      place_(place_of(options_.ranks)) {}

gpu::session& context_state::gpu(std::optional<int> wanted) {
  return gpu(gpu::node_place{.rank = place_.rank, .ranks = place_.ranks, .device = wanted});
}

gpu::session& context_state::gpu(gpu::node_place place) {
  const std::lock_guard lock(gpu_mutex_);
  if (gpu_ && place.device && *place.device != gpu::device_of(*gpu_))
    throw device_error("the columns are on another GPU than the one that this context has started",
                       "Give each GPU a context of its own.");
  if (!gpu_) {
    gpu_ = gpu::start_session(place, options_.gpu_memory);
    gpu_host_memory_.add(std::min(gpu::host_memory_for(options_.threads), budget_.room() / 2));
  }
  gpu::make_current(*gpu_);
  return *gpu_;
}

bool context_state::gpu_is_started() {
  const std::lock_guard lock(gpu_mutex_);
  return gpu_ != nullptr;
}

void context_state::report(const progress& update) {
  interruption_scope::poll();
  if (!options_.on_progress) return;
  const std::unique_lock lock(progress_mutex_, std::try_to_lock);
  if (!lock || since_progress_.seconds() < seconds_between_reports) return;
  since_progress_ = {};
  options_.on_progress(update);
}

}  // namespace detail
}  // namespace twinfold
