#pragma once
#include "core/context_state.hpp"
#include "twinfold/cluster/communicator.hpp"

namespace twinfold::trees {

/// Has the calling thread work in the context's GPU session. Throws device_error where no GPU can
/// be used.
inline void use_gpu(const context& ctx, const communicator& ranks) {
  detail::context_state::of(ctx).gpu(
      {.rank = ranks.rank_on_node(), .ranks = ranks.size_on_node(), .starts_from_current = true});
  // The default limit tells a job when to spill. The trees cannot, so they may fill the GPU.
  if (ctx.options().gpu_memory == 0) gpu::leave_session();
}

}  // namespace twinfold::trees
