// Discounted cumulative gain.
#pragma once
#include <algorithm>
#include <cmath>
#include <functional>
#include <numbers>
#include <span>
#include <vector>

#include "trees/portable_math.hpp"

namespace twinfold::trees {

/// With `has_exp_gain`, a relevance is a whole number up to 31.
TWINFOLD_HOST_DEVICE inline double gain_of(float relevance, bool has_exp_gain) {
  return has_exp_gain ? static_cast<double>((1U << static_cast<unsigned>(relevance)) - 1)
                      : relevance;
}

class dcg_rule {
 public:
  explicit dcg_rule(bool has_exp_gain) : has_exp_gain_(has_exp_gain) {}

  double gain(float relevance) const { return gain_of(relevance, has_exp_gain_); }

  /// For the first `count` places.
  std::span<const double> discounts(std::size_t count) {
    while (discounts_.size() < count)
      discounts_.push_back(std::numbers::ln2 /
                           portable_log(static_cast<double>(discounts_.size() + 2)));
    return std::span(discounts_).first(count);
  }

  /// Of the first `cutoff` places in the best order.
  double ideal(std::span<const float> relevance, std::size_t cutoff) {
    std::vector<float> best(std::min(cutoff, relevance.size()));
    std::ranges::partial_sort_copy(relevance, best, std::greater());
    const std::span<const double> discount = discounts(best.size());
    double total = 0;
    for (std::size_t place = 0; place < best.size(); ++place)
      total += gain(best[place]) * discount[place];
    return total;
  }

 private:
  bool has_exp_gain_;
  std::vector<double> discounts_;
};

}  // namespace twinfold::trees
