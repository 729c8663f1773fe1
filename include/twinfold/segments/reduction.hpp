#pragma once

namespace twinfold {

/// The operations on numbers that are compiled into the library, for both devices. A scan takes the
/// first three, scatter_reduce the first four, and segmented_reduce all.
enum class reduction {
  sum,        ///< Integers wrap around. The identity is 0.
  min,        ///< A NaN wins. The identity is the type's largest value, or infinity.
  max,        ///< A NaN wins. The identity is the type's lowest value, or minus infinity.
  mean,       ///< Integers are summed exactly, and give doubles. NaN for no items.
  argmin,     ///< The place among all items of the first that wins a min. -1 for no items.
  argmax,     ///< The same for a max.
  logsumexp,  ///< log(sum(exp(item))) of floats, without overflow. Minus infinity for no items.
  any,        ///< Whether some item is not zero. False for no items.
  all,        ///< Whether no item is zero. True for no items.
};

}  // namespace twinfold
