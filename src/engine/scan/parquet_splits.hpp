#pragma once
#include "engine/scan/frame_splits.hpp"

namespace twinfold::detail {

/// For a plan whose source is a `parquet::table`. `share` must last.
std::unique_ptr<split_source> splits_of_parquet(const input_plan& plan, context_state& ctx,
                                                frame_share& share);

}  // namespace twinfold::detail
