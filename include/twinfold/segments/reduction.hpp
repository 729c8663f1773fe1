#pragma once

namespace twinfold {

/// The operations on numbers that are compiled into the library, for both devices.
enum class reduction {
  sum,   ///< Integers wrap around. The identity is 0.
  min,   ///< A NaN wins. The identity is the type's largest value, or infinity.
  max,   ///< A NaN wins. The identity is the type's lowest value, or minus infinity.
  mean,  ///< For reduce alone. Integers are summed exactly, and give doubles. NaN for no items.
};

}  // namespace twinfold
