// What LambdaMART knows of the queries before the first round. Ties and drawn pairs follow the
// hashes of the rows, so the order in which the rows came does not matter.
#pragma once
#include <vector>

#include "trees/ranking/query_groups.hpp"
#include "trees/ranking/ranked_query.hpp"

namespace twinfold::trees {

inline std::uint64_t salt_of_draws(std::uint64_t seed, unsigned round) {
  return hash_with(hash_with(5, seed), round);
}

struct lambda_plan {
  /// `rows` are on the host, and `hashes` are of their contents.
  lambda_plan(const workers& threads, const examples& rows, std::vector<std::uint64_t> hashes,
              objective goal, const train_options& options);

  /// By row, for `row_sample`.
  std::vector<std::uint64_t> sample_keys() const;

  lambda_rule rule;
  std::uint64_t seed;
  query_groups groups;
  std::vector<query_constants> queries;
  std::vector<double> discounts;  ///< For the places of the longest query.
  /// Query by query, as `pair_drawer` takes it. Empty unless pairs are drawn.
  std::vector<std::uint32_t> by_relevance;
};

}  // namespace twinfold::trees
