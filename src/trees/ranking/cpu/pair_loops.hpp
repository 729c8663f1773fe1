// Highway picks the width of the vectors at run time, and every width gives the same bits.
#pragma once
#include <vector>

#include "trees/ranking/ranked_query.hpp"

namespace twinfold::trees {

/// By place.
struct pair_totals {
  std::vector<double> gradients;
  std::vector<double> hessians;
  double pull = 0;  ///< The sum of the sizes of all pairs' gradients.
  std::vector<double> scratch;
};

/// Sets the odds from the margins.
void find_odds(const ranked_query& query);
/// Compares each of the first `count` rows with all after it.
void compare_top(const ranked_query& query, pair_rule rule, std::size_t count, pair_totals& totals);

}  // namespace twinfold::trees
