// How good a split is, and which of two is better. Both devices search by these, in any order.
#pragma once
#include <cstdint>
#include <vector>

#include "trees/data/bins.hpp"
#include "trees/train/sums.hpp"

namespace twinfold::trees {

/// The values that `max_delta_step` and the monotone splits above a node leave to its leaves.
struct leaf_range {
  double least = -__builtin_huge_val();
  double most = __builtin_huge_val();
};

/// In the units of a tree's fixed_scale.
struct split_rules {
  double l2 = 0;
  std::int64_t least_hessian = 1;
  double l1 = 0;
  /// With no `l1`, no range and no direction, a score has a shorter form, which is never lower.
  bool is_plain = true;
  std::uint32_t max_cat_threshold = most_bins;
  std::uint32_t max_cat_to_onehot = 0;
  /// Two guards for wide columns of categories: the variance for each unit of hessian, and a
  /// hessian that is added to each category's.
  double gradient_variance = 0;
  double category_smoothing = 0;

  TWINFOLD_HOST_DEVICE bool allows(sums low, sums high) const {
    return low.h >= least_hessian && high.h >= least_hessian;
  }
  /// Whether its cuts part one category from the others.
  TWINFOLD_HOST_DEVICE bool is_one_hot(const binned_column& column) const {
    return column.is_categorical && column.count < max_cat_to_onehot;
  }
  /// Against overfitting, one side of a cut through ordered categories has few of them.
  TWINFOLD_HOST_DEVICE bool allows_categories(std::uint32_t low, std::uint32_t all) const {
    return smaller(low, all - low) <= max_cat_threshold;
  }

  /// Minus a leaf's best value, were it free. Categories are tried in its order.
  TWINFOLD_HOST_DEVICE double step(sums leaf) const {
    return leaf.g == 0 ? 0 : static_cast<double>(leaf.g) / (static_cast<double>(leaf.h) + l2);
  }

  TWINFOLD_HOST_DEVICE double best_value(sums leaf, leaf_range range) const {
    const auto g = static_cast<double>(leaf.g);
    const double shrunk = g > l1 ? g - l1 : g < -l1 ? g + l1 : 0;
    const double free =
        shrunk == 0 || leaf.h == 0 ? 0 : -shrunk / (static_cast<double>(leaf.h) + l2);
    return smaller(larger(free, range.least), range.most);
  }

  /// Twice the fall in loss from giving a leaf this value.
  TWINFOLD_HOST_DEVICE double score_at(sums leaf, double value) const {
    const double slope = 2 * (static_cast<double>(leaf.g) + (value < 0 ? -l1 : l1));
    return -value * (slope + (static_cast<double>(leaf.h) + l2) * value);
  }
  TWINFOLD_HOST_DEVICE double score(sums leaf, leaf_range range) const {
    return score_at(leaf, best_value(leaf, range));
  }

  /// The sum of two leaves' scores, or minus infinity where they go against `direction`.
  TWINFOLD_HOST_DEVICE double score(sums low, sums high, leaf_range range, int direction) const {
    if (!is_plain) {
      const double low_value = best_value(low, range);
      const double high_value = best_value(high, range);
      if (direction > 0 ? low_value > high_value : direction < 0 && low_value < high_value)
        return -__builtin_huge_val();
      return score_at(low, low_value) + score_at(high, high_value);
    }
    const auto low_g = static_cast<double>(low.g);
    const auto high_g = static_cast<double>(high.g);
    const double low_h = static_cast<double>(low.h) + l2;
    const double high_h = static_cast<double>(high.h) + l2;
    return (low_g * low_g * high_h + high_g * high_g * low_h) / (low_h * high_h);
  }
};

/// A place to part a column's bins: those before `position` are low, and the rest high. Categories
/// are first put in order, and in a one-hot cut only the last of those before it is low.
struct cut {
  static constexpr std::uint32_t none = ~std::uint32_t{0};

  double score = -__builtin_huge_val();
  std::uint32_t column = none;
  std::uint32_t place = none;  ///< Twice the position, and one more if missing values are low.

  /// What a cut must beat. It loses a tie to any, and itself beats only a new `cut`.
  TWINFOLD_HOST_DEVICE static cut of_whole_node(const split_rules& rules, sums total,
                                                leaf_range range) {
    return {rules.score(total, range), none - 1, none};
  }

  TWINFOLD_HOST_DEVICE bool exists() const { return place != none; }
  TWINFOLD_HOST_DEVICE std::uint32_t position() const { return place / 2; }

  TWINFOLD_HOST_DEVICE bool beats(const cut& other) const {
    if (score != other.score) return score > other.score;
    return column != other.column ? column < other.column : place < other.place;
  }
};

/// The best cut of a node among some columns. Where none scores as well as the node itself, the
/// cut is that of the whole node, and only `total` is set.
struct split {
  cut best;
  sums total = {};
  sums low = {};
  bool missing_is_low = false;

  /// Once the rest is set. With no missing value to learn from, they go the way that most of the
  /// weight does, or away from the few that are picked out of many `categories`.
  TWINFOLD_HOST_DEVICE void place_missing(bool has_missing, std::uint32_t categories,
                                          const split_rules& rules) {
    missing_is_low = has_missing                                ? best.place % 2 != 0
                     : categories > 2 * rules.max_cat_threshold ? 2 * best.position() > categories
                                                                : low.h >= total.h - low.h;
  }

  /// Whether the category at this place in their order is on the other side from missing values.
  TWINFOLD_HOST_DEVICE bool lists(std::uint32_t place, bool is_one_hot) const {
    return (is_one_hot ? place + 1 == best.position() : place < best.position()) != missing_is_low;
  }
};

struct found_split : split {
  /// Of a categorical column, the bins that it `lists`, in any order. Categories that the node
  /// lacks are not among them.
  std::vector<std::uint32_t> listed_bins = {};
};

}  // namespace twinfold::trees
