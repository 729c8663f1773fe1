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

}  // namespace twinfold::detail
