#pragma once
#include "twinfold/io/detail/fixed_point.hpp"

namespace twinfold::trees {

/// The float that other tools get: the nearest double, rounded again. `number` was read from
/// `cell`, and is neither missing nor invalid. It is infinite where it is out of range.
float nearest_float(bytes cell, const detail::fixed_point& number);

}  // namespace twinfold::trees
