// Gradients are added as integers, so no sum depends on its order.
#pragma once
#include <cstdint>

#include "trees/portable_math.hpp"

namespace twinfold::trees {

/// A row's first and second derivative.
struct alignas(8) gradient {
  float g;
  float h;
};

struct real_pair {
  double g = 0;
  double h = 0;
};

struct alignas(16) sums {
  std::int64_t g;
  std::int64_t h;

  TWINFOLD_HOST_DEVICE sums operator+(sums other) const { return {g + other.g, h + other.h}; }
  TWINFOLD_HOST_DEVICE sums operator-(sums other) const { return {g - other.g, h - other.h}; }
  TWINFOLD_HOST_DEVICE bool is_zero() const { return (g | h) == 0; }
  bool operator==(const sums&) const = default;
};

/// Powers of two that make the largest term times the number of rows just fit 62 bits.
struct fixed_scale {
  double g = 1;
  double h = 1;

  TWINFOLD_HOST_DEVICE sums fix(real_pair term) const {
    return {static_cast<std::int64_t>(term.g * g), static_cast<std::int64_t>(term.h * h)};
  }
  real_pair real(sums total) const {
    return {static_cast<double>(total.g) / g, static_cast<double>(total.h) / h};
  }
};

/// The largest sizes of g and of h, as the bits of doubles: those order alike, with NaN on top.
struct largest_terms {
  std::int64_t g = 0;
  std::int64_t h = 0;

  TWINFOLD_HOST_DEVICE void include(largest_terms other) {
    g = larger(g, other.g);
    h = larger(h, other.h);
  }
  TWINFOLD_HOST_DEVICE void include(real_pair term) {
    include(largest_terms{same_bits<std::int64_t>(term.g) & INT64_MAX,
                          same_bits<std::int64_t>(term.h) & INT64_MAX});
  }
};

/// The same in floats, of which a vector holds more.
struct largest_gradient {
  std::int32_t g = 0;
  std::int32_t h = 0;

  TWINFOLD_HOST_DEVICE void include(const gradient& term) {
    g = larger(g, same_bits<std::int32_t>(term.g) & INT32_MAX);
    h = larger(h, same_bits<std::int32_t>(term.h) & INT32_MAX);
  }
  TWINFOLD_HOST_DEVICE largest_terms as_terms() const {
    largest_terms terms;
    terms.include(real_pair{same_bits<float>(g), same_bits<float>(h)});
    return terms;
  }
};

}  // namespace twinfold::trees
