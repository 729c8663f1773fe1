// Vector loops over a batch's integers. None checks for overflow: their callers know bounds.
#pragma once
#include <cstddef>
#include <cstdint>

#include "twinfold/core/detail/bits.hpp"

namespace twinfold::detail {

/// A column that is multiplied by a power of ten as it is read.
struct scaled_integers {
  const std::int64_t* units;
  std::int64_t factor = 1;
};

/// Bits for the relations of one value to another.
struct relation {
  static constexpr std::uint8_t less = 1, equal = 2, greater = 4;
};

/// No value's magnitude is over this, and the largest is at least half of it.
word bound_of(const std::int64_t* units, std::size_t rows);

void add_integers(scaled_integers a, scaled_integers b, std::size_t rows, std::int64_t* sums);
void multiply_integers(const std::int64_t* a, const std::int64_t* b, std::size_t rows,
                       std::int64_t* products);
/// Writes 1 where the relation of `a` to `b` is `accepted`, and otherwise 0.
void compare_integers(scaled_integers a, scaled_integers b, unsigned accepted, std::size_t rows,
                      std::int64_t* flags);
/// The same for the relation to the range from `least` to `most`, within which a value is equal.
void compare_with_range(const std::int64_t* units, std::int64_t least, std::int64_t most,
                        unsigned accepted, std::size_t rows, std::uint8_t* flags);

}  // namespace twinfold::detail
