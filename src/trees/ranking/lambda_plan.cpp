#include "trees/ranking/lambda_plan.hpp"

#include <algorithm>
#include <numeric>

#include "cluster/collectives.hpp"
#include "trees/metrics/metric.hpp"
#include "trees/train/means.hpp"

namespace twinfold::trees {
namespace {

double metric_unit_of(std::span<const float> relevance, const lambda_rule& rule, dcg_rule& dcg) {
  const double best = rule.goal == objective::rank_ndcg
                          ? dcg.ideal(relevance, rule.draws_pairs ? SIZE_MAX : rule.pairs_per_row)
                      : rule.goal == objective::rank_map
                          ? std::accumulate(relevance.begin(), relevance.end(), 0.0)
                          : 1;
  return best == 0 ? 1 : 1 / best;
}

/// Lets a row's sums fit 62 bits even if it is in every pair of its query.
double draw_scale_of(std::span<const float> relevance, const lambda_rule& rule, double unit) {
  // One precision, and a harmonic series of up to 2^32 terms.
  constexpr double most_change_in_precisions = 25;
  const double top_gain = gain_of(std::ranges::max(relevance), rule.has_exp_gain);
  const double most_change = rule.goal == objective::rank_map ? most_change_in_precisions
                             : rule.goal == objective::rank_ndcg && top_gain != 0 ? top_gain
                                                                                  : 1;
  const double pairs = static_cast<double>(relevance.size() * rule.pairs_per_row);
  return 0x1p62 / (pairs * most_change * unit / pair_rule::least_distance);
}

}  // namespace

lambda_plan::lambda_plan(const workers& threads, const examples& rows,
                         std::vector<std::uint64_t> hashes, objective goal,
                         const train_options& options)
    : rule{.goal = goal,
           .has_exp_gain = goal == objective::rank_ndcg && options.ndcg_exp_gain,
           .draws_pairs = options.lambdarank_pair_method == pair_method::mean,
           .pairs_per_row = pairs_per_sample(options),
           .normalises = options.lambdarank_normalization,
           .normalises_scores = options.lambdarank_score_normalization},
      seed(options.seed),
      groups(threads, rows, hashes, detail::or_alone(options.ranks)),
      queries(groups.count()),
      by_relevance(rule.draws_pairs ? groups.rows() : 0) {
  std::vector<real_pair> weights;
  std::size_t longest = 0;
  for (std::size_t query = 0; query < groups.count(); ++query) {
    weights.push_back({groups.weight(query), 1});
    longest = std::max(longest, groups.arrivals(query).size());
  }
  const double mean_weight = mean_of(weights, threads, "training", detail::or_alone(options.ranks));
  std::vector dcgs(threads.size(), dcg_rule(rule.has_exp_gain));
  std::ranges::copy(dcgs[0].discounts(longest), std::back_inserter(discounts));

  groups.for_each(threads, [&](std::size_t query, std::size_t worker_index) {
    // From the query's rows and not its id, which a file and a frame may spell differently.
    std::uint64_t sum = 0;
    for (const std::size_t at : groups.arrivals(query)) sum += hashes[at];
    const std::span relevance = groups.relevance(query);
    const double unit = metric_unit_of(relevance, rule, dcgs[worker_index]);
    queries[query] = {hash_with(0, sum), groups.weight(query) / mean_weight, unit,
                      draw_scale_of(relevance, rule, unit)};
    if (!rule.draws_pairs) return;
    std::vector<std::uint64_t> order;
    order_downwards(relevance, order);
    std::ranges::copy(order, &by_relevance[groups.starts()[query]]);
  });
}

std::vector<std::uint64_t> lambda_plan::sample_keys() const {
  std::vector<std::uint64_t> keys(groups.rows());
  for (std::size_t query = 0; query < groups.count(); ++query)
    for (std::size_t row = 0; const std::size_t at : groups.arrivals(query))
      keys[at] = hash_with(queries[query].hash, row++);
  return groups.shuffle().send_back(std::move(keys));
}

}  // namespace twinfold::trees
