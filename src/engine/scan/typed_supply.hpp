#pragma once
#include <memory>

#include "engine/scan/supply.hpp"

namespace twinfold::detail {

/// For a plan whose one source is a `typed_source`. Its lines and words are the first column's.
std::unique_ptr<supply> supply_typed(const input_plan& plan);

}  // namespace twinfold::detail
