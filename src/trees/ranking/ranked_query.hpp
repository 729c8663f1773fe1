// One query's rows from the highest margin down, and what a pair of them adds to their gradients.
// Both devices work by these.
#pragma once
#include <cstddef>
#include <cstdint>

#include "trees/ranking/dcg.hpp"
#include "trees/train/sampling.hpp"
#include "twinfold/core/detail/bits.hpp"
#include "twinfold/trees/train.hpp"

namespace twinfold::trees {

/// A row's sum over all the rows after it has this many running parts, which take turns at the
/// pairs and are then added from the first to the last.
inline constexpr unsigned pair_lanes = 8;

/// What a row brings to each of its pairs.
struct pair_member {
  double margin;
  double odds;
  double gain;
  /// Swapping two rows changes the metric by their difference in this, times that in gain.
  double worth;
};

TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE double odds_of(double margin, double highest) {
  constexpr double least_exponent = -200;  // So that no product of two odds is 0.
  return portable_exp(larger(margin - highest, least_exponent));
}

struct pair_rule {
  static constexpr double least_distance = 0.01;

  bool weighs_gains;  ///< Otherwise any difference in gain counts as 1.
  bool divides_by_distance;

  /// The derivatives for the earlier row. The later one's gradient has the other sign.
  TWINFOLD_HOST_DEVICE TWINFOLD_DETAIL_INLINE real_pair compare(pair_member early,
                                                                pair_member late) const {
    constexpr double least_curvature = 1e-16;
    const double gap = weighs_gains              ? __builtin_fabs(early.gain - late.gain)
                       : early.gain != late.gain ? 1
                                                 : 0;
    const double distance = divides_by_distance ? early.margin - late.margin + least_distance : 1;
    const double both = early.odds + late.odds;
    const double inverse = 1 / (both * distance);  // One division for the two.
    const double size = gap * (early.worth - late.worth) * (inverse * both);
    const double early_wins = early.odds * inverse * distance;
    const double late_wins = late.odds * inverse * distance;
    return {(early.gain > late.gain ? -late_wins : early_wins) * size,
            2 * larger(early_wins * late_wins, least_curvature) * size};
  }
};

/// A column for each quantity, so that vectors and warps take several pairs at once.
struct ranked_query {
  static constexpr std::size_t columns = 5;

  /// Lays the columns out in `memory`, which has room for all of them.
  TWINFOLD_HOST_DEVICE ranked_query(double* memory, std::size_t rows)
      : size(rows),
        margins(memory),
        odds(margins + rows),
        gains(odds + rows),
        early_worths(gains + rows),
        late_worths(early_worths + rows) {}

  TWINFOLD_HOST_DEVICE pair_member as_early(std::size_t place) const {
    return {margins[place], odds[place], gains[place], early_worths[place]};
  }
  TWINFOLD_HOST_DEVICE pair_member as_late(std::size_t place) const {
    return {margins[place], odds[place], gains[place], late_worths[place]};
  }

  /// A swap changes the relevant row's own precision, and that of each relevant row between.
  TWINFOLD_HOST_DEVICE void set_map_worths(double unit) const {
    double hits = 0;
    double hits_by_place = 0;
    for (std::size_t place = 0; place < size; ++place) {
      const double hit = gains[place];
      const double per_place = 1 / static_cast<double>(place + 1);
      early_worths[place] = ((hits + 1 - hit) * per_place - hits_by_place) * unit;
      late_worths[place] = ((hits + hit) * per_place - hits_by_place) * unit;
      hits += hit;
      hits_by_place += hit * per_place;
    }
  }

  std::size_t size;
  double* margins;
  double* odds;
  double* gains;
  double* early_worths;
  double* late_worths;
};

/// What is the same for a query in every round.
struct query_constants {
  std::uint64_t hash;
  double weight;  ///< Over the mean of all queries'.
  /// One over the ideal DCG, or over the number of relevant rows.
  double metric_unit;
  /// Drawn pairs reach a row in no fixed order, so they are added as integers, after this factor.
  double draw_scale;
};

/// The options of ranking.
struct lambda_rule {
  objective goal;
  bool has_exp_gain;
  bool draws_pairs;
  std::size_t pairs_per_row;
  bool normalises;
  bool normalises_scores;

  /// Sets a row's part of the query, but for its odds, and its worths for MAP.
  TWINFOLD_HOST_DEVICE void describe(const ranked_query& query, std::size_t place, float margin,
                                     float relevance, double ndcg_worth) const {
    const bool is_ndcg = goal == objective::rank_ndcg;
    query.margins[place] = margin;
    query.gains[place] = gain_of(relevance, has_exp_gain);
    query.early_worths[place] = is_ndcg ? ndcg_worth : 1;
    query.late_worths[place] = is_ndcg ? ndcg_worth : 0;
  }

  TWINFOLD_HOST_DEVICE pair_rule for_pairs_of(const ranked_query& query) const {
    return {goal == objective::rank_ndcg,
            normalises_scores && query.margins[0] != query.margins[query.size - 1]};
  }

  /// What a query's sums are multiplied by. `pull` is the sum of the sizes of its pairs' gradients.
  TWINFOLD_HOST_DEVICE double factor_for_top(const query_constants& query, double pull) const {
    constexpr double ln2 = 0x1.62e42fefa39efp-1;
    const double both = 2 * pull;
    return (normalises && both > 0 ? portable_log(1 + both) / ln2 / both : 1) * query.weight;
  }
  TWINFOLD_HOST_DEVICE double factor_for_draws(const query_constants& query) const {
    return query.weight / query.draw_scale / (normalises ? static_cast<double>(pairs_per_row) : 1);
  }
};

TWINFOLD_HOST_DEVICE inline gradient scaled(real_pair total, double factor) {
  return {static_cast<float>(total.g * factor), static_cast<float>(total.h * factor)};
}
TWINFOLD_HOST_DEVICE inline gradient scaled(sums total, double factor) {
  return scaled(real_pair{static_cast<double>(total.g), static_cast<double>(total.h)}, factor);
}

/// Pairs each row with some that are drawn from those of another relevance. A row's number is its
/// place in the order of the hashes.
struct pair_drawer {
  lambda_rule rule;
  ranked_query query;
  query_constants constants;
  std::uint64_t salt;
  const std::uint32_t* by_relevance;  ///< The rows' numbers.
  const std::uint32_t* places;        ///< By number.

  /// For the row at `at` of `by_relevance`, where `equals` are those of its relevance. It calls
  /// add(place, sums) for both rows of each pair.
  template <class Add>
  TWINFOLD_HOST_DEVICE void draw(std::size_t at, index_range equals, Add&& add) const {
    const std::size_t others = query.size - equals.size();
    if (others == 0) return;
    const std::uint32_t row = by_relevance[at];
    const std::uint64_t key = hash_with(hash_with(constants.hash, row), salt);
    for (std::size_t turn = 0; turn < rule.pairs_per_row; ++turn) {
      const std::size_t drawn = detail::high_product(hash_with(key, turn), others);
      const std::uint32_t other =
          places[by_relevance[drawn < equals.begin ? drawn : drawn + equals.size()]];
      const std::uint32_t early = smaller(places[row], other);
      const std::uint32_t late = larger(places[row], other);
      const sums term = fixed_scale{constants.draw_scale, constants.draw_scale}.fix(
          rule.for_pairs_of(query).compare(query.as_early(early), query.as_late(late)));
      add(early, term);
      add(late, sums{-term.g, term.h});
    }
  }
};

}  // namespace twinfold::trees
