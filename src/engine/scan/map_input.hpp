#pragma once
#include <functional>
#include <optional>

#include "engine/run_scope.hpp"
#include "engine/scan/supply.hpp"

namespace twinfold::detail {

/// Gives `map` a supply of this rank's share of `records`, and adds what it returns to the run's
/// statistics. `map` may be called again, and must then start afresh. `keys` is as for
/// `supply_result`.
void map_input(const job_input& records, const run_scope& scope,
               const std::function<statistics(supply&)>& map, std::optional<plain_order> keys = {});

}  // namespace twinfold::detail
