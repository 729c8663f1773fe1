#pragma once
#include "schedule/search/search.hpp"

namespace twinfold::detail {

/// The best partition and plan found in `range`, for settled options with layers. Throws
/// usage_error, with the least memory that would do, where nothing fits.
search_result search_layers(const plan_options& options, const search_range& range,
                            const context& ctx);

}  // namespace twinfold::detail
