// LambdaMART (Burges, 2010), with XGBoost's choice of pairs and its normalisations. Ties and drawn
// pairs follow the hashes of the rows, so the order in which the rows came does not matter.
#pragma once
#include <span>
#include <vector>

#include "trees/ranking/query_groups.hpp"
#include "trees/train/cpu/workers.hpp"
#include "trees/train/sums.hpp"

namespace twinfold::trees {

class lambda_gradients {
 public:
  /// `rows` are on the host, and `hashes` are of their contents.
  lambda_gradients(workers threads, const examples& rows, std::vector<std::uint64_t> hashes,
                   objective goal, const train_options& options);

  /// By row, for `row_sample`.
  std::vector<std::uint64_t> sample_keys() const;

  /// Both are by row. It takes vectors to use their memory again, and spoils the margins.
  void find(std::vector<float>& margins, unsigned round, std::vector<gradient>& found) const;

 private:
  class query_pairs;

  std::uint64_t key_of_row(std::size_t query, std::size_t place) const;

  workers threads_;
  objective goal_;
  const train_options& options_;
  std::size_t pairs_per_row_;
  query_groups groups_;
  std::vector<std::uint64_t> query_hashes_;
  std::vector<double> ideal_gains_;
  double mean_weight_;
};

}  // namespace twinfold::trees
