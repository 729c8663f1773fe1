// One query's rows from the highest margin down, and what a pair of them adds to their gradients.
#pragma once
#include <cmath>
#include <cstddef>
#include <vector>

#include "trees/train/sums.hpp"

namespace twinfold::trees {

/// What a row brings to each of its pairs.
struct pair_member {
  double margin;
  double odds;  ///< The exp of the margin, less the query's highest.
  double gain;
  /// Swapping two rows changes the metric by their difference in this, times that in gain.
  double worth;
};

struct pair_rule {
  bool weighs_gains;  ///< Otherwise any difference in gain counts as 1.
  bool divides_by_distance;

  /// The derivatives for the earlier row. The later one's gradient has the other sign.
  TWINFOLD_DETAIL_INLINE real_pair compare(pair_member early, pair_member late) const {
    constexpr double least_curvature = 1e-16;
    const double gap = weighs_gains              ? std::abs(early.gain - late.gain)
                       : early.gain != late.gain ? 1
                                                 : 0;
    const double distance = divides_by_distance ? early.margin - late.margin + 0.01 : 1;
    const double both = early.odds + late.odds;
    const double inverse = 1 / (both * distance);  // One division for the two.
    const double size = gap * (early.worth - late.worth) * (inverse * both);
    const double early_wins = early.odds * inverse * distance;
    const double late_wins = late.odds * inverse * distance;
    return {(early.gain > late.gain ? -late_wins : early_wins) * size,
            2 * larger(early_wins * late_wins, least_curvature) * size};
  }
};

/// A column for each quantity, so that vectors take several pairs at once.
struct ranked_query {
  pair_rule rule = {};
  std::vector<double> margins;
  std::vector<double> odds;
  std::vector<double> gains;
  std::vector<double> early_worths;
  std::vector<double> late_worths;

  std::vector<double> gradients;
  std::vector<double> hessians;
  double total_push = 0;  ///< The sizes of all pairs' gradients, on both rows.
  std::vector<double> scratch;

  pair_member as_early(std::size_t place) const {
    return {margins[place], odds[place], gains[place], early_worths[place]};
  }
  pair_member as_late(std::size_t place) const {
    return {margins[place], odds[place], gains[place], late_worths[place]};
  }
};

// Highway picks the width of the vectors at run time, and every width gives the same bits.

/// Sets the odds from the margins.
void find_odds(ranked_query& query);
/// Compares each of the first `count` rows with all after it.
void compare_top(ranked_query& query, std::size_t count);

}  // namespace twinfold::trees
