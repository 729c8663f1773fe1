#pragma once
#include <functional>
#include <optional>

#include "engine/run_scope.hpp"
#include "engine/scan/split_source.hpp"

namespace twinfold::detail {

/// Gives `map` a source of splits of this rank's share of `records`, and adds what it returns to
/// the run's statistics. `map` may be called again, and must then start afresh. `keys` is as for
/// `splits_of_result`.
void map_input(const job_input& records, const run_scope& scope,
               const std::function<statistics(split_source&)>& map,
               std::optional<plain_order> keys = {});

/// The same for an input of sources, outside a run. Returns what the reading has found.
statistics map_sources(const job_input& input, context_state& ctx, communicator& ranks,
                       const std::function<statistics(split_source&)>& map);

}  // namespace twinfold::detail
