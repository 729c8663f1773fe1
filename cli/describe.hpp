#pragma once
#include <string>

#include "twinfold/core/devices.hpp"
#include "twinfold/core/statistics.hpp"

namespace twinfold::cli {

/// The text of `twinfold devices`.
std::string describe(const device_list& devices);

/// The text of `--stats`.
std::string describe(const statistics& stats);

}  // namespace twinfold::cli
