// NDCG and mean average precision. Neither may depend on the order of rows whose margins are equal.
#include <algorithm>

#include "trees/metrics/measures.hpp"
#include "trees/ranking/dcg.hpp"
#include "trees/train/means.hpp"

namespace twinfold::trees {
namespace {

class alignas(64) query_scorer {
 public:
  query_scorer(const metric& wanted, bool has_exp_gain)
      : wanted_(wanted), cutoff_(static_cast<std::size_t>(wanted.parameter)), dcg_(has_exp_gain) {}

  double score(const query_groups& groups, std::size_t query, std::span<const float> arrived) {
    const std::span relevance = groups.relevance(query);
    if (std::ranges::max(relevance) == 0) return wanted_.fails_empty_queries ? 0 : 1;
    groups.gather(query, arrived, margins_);
    order_downwards(margins_, order_);
    ranked_.clear();
    ends_of_ties_.clear();
    for (std::size_t place = 0; place < order_.size(); ++place) {
      ranked_.push_back(relevance[order_[place]]);
      if (place + 1 < order_.size() && margins_[order_[place + 1]] == margins_[order_[place]])
        continue;
      std::sort(&ranked_[ends_of_ties_.empty() ? 0 : ends_of_ties_.back()], &ranked_.back() + 1);
      ends_of_ties_.push_back(place + 1);
    }
    return wanted_.kind == metric_kind::ndcg ? ndcg() : average_precision();
  }

 private:
  /// Tied rows share their gains, which gives the mean over all their orders.
  double ndcg() {
    const std::span discounts = dcg_.discounts(std::min(cutoff_, ranked_.size()));
    double total = 0;
    for (std::size_t first = 0; const std::size_t end : ends_of_ties_) {
      if (first >= cutoff_) break;
      real_pair tied;
      for (std::size_t place = first; place < end; ++place)
        tied = {tied.g + dcg_.gain(ranked_[place]),
                tied.h + (place < cutoff_ ? discounts[place] : 0)};
      total += tied.g * tied.h / static_cast<double>(end - std::exchange(first, end));
    }
    return total / dcg_.ideal(ranked_, cutoff_);
  }

  /// Of tied rows, the relevant ones count as the last.
  double average_precision() const {
    double hits = 0;
    double total = 0;
    for (std::size_t place = 0; place < ranked_.size(); ++place) {
      hits += ranked_[place];
      if (place < cutoff_) total += ranked_[place] * hits / static_cast<double>(place + 1);
    }
    return total / std::min(hits, static_cast<double>(cutoff_));
  }

  const metric& wanted_;
  std::size_t cutoff_;
  dcg_rule dcg_;
  std::vector<float> margins_;
  std::vector<std::uint64_t> order_;
  std::vector<float> ranked_;
  std::vector<std::size_t> ends_of_ties_;
};

}  // namespace

double mean_query_score(const metric& wanted, const judged_rows& judged,
                        const query_groups& groups) {
  const std::vector<float> margins = groups.shuffle().send(
      std::vector(judged.margins.data, judged.margins.data + judged.margins.rows));
  std::vector<real_pair> terms(groups.count());
  std::vector scorers(judged.threads.size(), query_scorer(wanted, judged.options.ndcg_exp_gain));
  groups.for_each(judged.threads, [&](std::size_t query, std::size_t worker_index) {
    const double score = scorers[worker_index].score(groups, query, margins);
    terms[query] = {score * groups.weight(query), groups.weight(query)};
  });
  return mean_of(terms, judged.threads, judged.role, judged.ranks);
}

}  // namespace twinfold::trees
