#include "twinfold/core/context.hpp"

#include <fmt/format.h>

#include <utility>

#include "core/context_state.hpp"
#include "core/cpu_limit.hpp"
#include "core/gpu_support.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold {
namespace {

constexpr unsigned most_threads = 4096;
constexpr std::size_t largest_chunk = std::size_t{64} << 20;
constexpr double seconds_between_reports = 0.1;

context_options settled(context_options options) {
  if (options.threads > most_threads)
    throw usage_error(fmt::format("{} threads are too many", options.threads),
                      fmt::format("Give --threads at most {}.", most_threads));
  if (options.threads == 0) options.threads = detail::usable_cores();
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
  return options;
}

}  // namespace

context::context(context_options options)
    : state_(std::make_shared<detail::context_state>(settled(std::move(options)))) {}

const context_options& context::options() const { return state_->options(); }

namespace detail {

context_state::context_state(context_options options)
    : options_(std::move(options)), threads_(options_.threads) {}

gpu::session& context_state::gpu() {
  const std::lock_guard lock(gpu_mutex_);
  if (!gpu_) gpu_ = gpu::start_session();
  return *gpu_;
}

bool context_state::gpu_is_started() {
  const std::lock_guard lock(gpu_mutex_);
  return gpu_ != nullptr;
}

void context_state::report(const progress& update) {
  if (!options_.on_progress) return;
  const std::unique_lock lock(progress_mutex_, std::try_to_lock);
  if (!lock || since_progress_.seconds() < seconds_between_reports) return;
  since_progress_ = {};
  options_.on_progress(update);
}

}  // namespace detail
}  // namespace twinfold
