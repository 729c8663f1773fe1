#pragma once
#include "schedule/model/pipeline.hpp"

namespace twinfold::detail {

/// DeepSeek's DualPipeV, in PyTorch's order. `model` is a V with at least as many microbatches as
/// stages.
op_orders dualpipe_v_orders(const pipeline& model);

}  // namespace twinfold::detail
