#include "twinfold/core/executor.hpp"

#include <algorithm>

#include "core/context_state.hpp"
#include "core/gpu_support.hpp"
#include "twinfold/core/detail/bits.hpp"

namespace twinfold {

executor on_cpu(context ctx) { return {std::move(ctx), nullptr}; }

executor on_gpu(CUstream_st* stream) {
  gpu::require_gpu();
  return {std::nullopt, stream};
}

void executor::wait() const {
  if (is_gpu()) gpu::wait_for(stream_);
}

void detail::for_each_range(const executor& on, std::size_t count, std::size_t grain,
                            const std::function<void(std::size_t, std::size_t)>& task) {
  context_state::of(on).threads().for_each(divide_up(count, grain), [&](std::size_t range) {
    task(range * grain, std::min(count, (range + 1) * grain));
  });
}

}  // namespace twinfold
