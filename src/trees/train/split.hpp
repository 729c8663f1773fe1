// How good a split is, and which of two is better. Both devices search by these, in any order.
#pragma once
#include <cstdint>

#include "trees/data/bins.hpp"
#include "trees/train/sums.hpp"

namespace twinfold::trees {

/// In the units of a tree's fixed_scale.
struct split_rules {
  double l2 = 0;
  std::int64_t least_hessian = 1;

  TWINFOLD_HOST_DEVICE bool allows(sums low, sums high) const {
    return low.h >= least_hessian && high.h >= least_hessian;
  }

  /// Twice the fall in loss from a leaf's best value.
  TWINFOLD_HOST_DEVICE double score(sums leaf) const {
    return static_cast<double>(leaf.g) * step(leaf);
  }

  /// The sum of two leaves' scores, with one division.
  TWINFOLD_HOST_DEVICE double score(sums low, sums high) const {
    const auto low_g = static_cast<double>(low.g);
    const auto high_g = static_cast<double>(high.g);
    const double low_h = static_cast<double>(low.h) + l2;
    const double high_h = static_cast<double>(high.h) + l2;
    return (low_g * low_g * high_h + high_g * high_g * low_h) / (low_h * high_h);
  }

  /// Minus a leaf's best value. Categories are tried in its order, and equals in their own.
  TWINFOLD_HOST_DEVICE double step(sums leaf) const {
    return leaf.g == 0 ? 0 : static_cast<double>(leaf.g) / (static_cast<double>(leaf.h) + l2);
  }
};

/// A place to part a feature's bins: those before `position` are low, and the rest high.
struct cut {
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  double score = 0;
  std::uint32_t feature = none;
  std::uint32_t place = none;  ///< Twice the position, and one more if missing values are low.

  /// What a cut must beat. It loses a tie to any, and itself beats only a new `cut`.
  TWINFOLD_HOST_DEVICE static cut of_whole_node(const split_rules& rules, sums total) {
    return {total.h == 0 ? 0 : rules.score(total), none - 1, none};
  }

  TWINFOLD_HOST_DEVICE bool exists() const { return place != none; }
  TWINFOLD_HOST_DEVICE std::uint32_t position() const { return place / 2; }
  TWINFOLD_HOST_DEVICE bool missing_is_low() const { return place % 2 != 0; }

  TWINFOLD_HOST_DEVICE bool beats(const cut& other) const {
    if (score != other.score) return score > other.score;
    return feature != other.feature ? feature < other.feature : place < other.place;
  }
};

/// The best cut of a node among some features. Where none scores as well as the node itself, the
/// cut is that of the whole node, and only `total` is set.
struct split {
  cut best;
  sums total = {};
  sums low = {};
  bool has_missing = false;
  /// Of a categorical feature. Categories that the node lacks are in neither.
  bin_set low_bins = {};
  bin_set high_bins = {};
};

}  // namespace twinfold::trees
