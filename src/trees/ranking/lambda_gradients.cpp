#include "trees/ranking/lambda_gradients.hpp"

#include <algorithm>
#include <numeric>

#include "cluster/collectives.hpp"
#include "trees/metrics/metric.hpp"
#include "trees/ranking/dcg.hpp"
#include "trees/ranking/ranked_query.hpp"
#include "trees/train/means.hpp"
#include "trees/train/sampling.hpp"

namespace twinfold::trees {

/// One thread's work on a query at a time.
class alignas(64) lambda_gradients::query_pairs {
 public:
  query_pairs(const lambda_gradients& all, unsigned round)
      : all_(all),
        options_(all.options_),
        dcg_(options_.ndcg_exp_gain),
        salt_(hash_with(hash_with(5, options_.seed), round)) {}

  /// Both arrays are by arrival.
  void write(std::size_t query, std::span<const float> margins, std::span<gradient> out) {
    const std::span arrivals = all_.groups_.arrivals(query);
    all_.groups_.gather(query, margins, margins_);
    rank(query);
    if (options_.lambdarank_pair_method == pair_method::topk)
      compare_top(ranked_, all_.pairs_per_row_);
    else
      compare_drawn(query);
    const double factor = normaliser() * all_.groups_.weight(query) / all_.mean_weight_;
    for (std::size_t place = 0; place < order_.size(); ++place)
      out[arrivals[order_[place]]] = {static_cast<float>(ranked_.gradients[place] * factor),
                                      static_cast<float>(ranked_.hessians[place] * factor)};
  }

 private:
  void rank(std::size_t query) {
    order_downwards(margins_, order_);
    for (auto* column : {&ranked_.margins, &ranked_.odds, &ranked_.gains, &ranked_.early_worths,
                         &ranked_.late_worths, &ranked_.gradients, &ranked_.hessians})
      column->assign(order_.size(), 0);
    const std::span relevance = all_.groups_.relevance(query);
    const bool is_ndcg = all_.goal_ == objective::rank_ndcg;
    for (std::size_t place = 0; const std::size_t row : order_) {
      ranked_.margins[place] = margins_[row];
      ranked_.gains[place++] = is_ndcg ? dcg_.gain(relevance[row]) : relevance[row];
    }
    find_odds(ranked_);
    ranked_.rule = {is_ndcg, options_.lambdarank_score_normalization &&
                                 ranked_.margins.back() != ranked_.margins.front()};
    if (is_ndcg)
      set_ndcg_worths(all_.ideal_gains_[query]);
    else if (all_.goal_ == objective::rank_map)
      set_map_worths();
    else
      std::ranges::fill(ranked_.early_worths, 1);
  }

  void set_ndcg_worths(double ideal) {
    const double unit = ideal == 0 ? 0 : 1 / ideal;
    std::ranges::transform(dcg_.discounts(order_.size()), ranked_.early_worths.begin(),
                           [&](double discount) { return discount * unit; });
    ranked_.late_worths = ranked_.early_worths;
  }

  /// A swap changes the relevant row's own precision, and that of each relevant row between.
  void set_map_worths() {
    const double unit =
        1 / std::max(std::accumulate(ranked_.gains.begin(), ranked_.gains.end(), 0.0), 1.0);
    double hits = 0;
    double hits_by_place = 0;
    for (std::size_t place = 0; place < order_.size(); ++place) {
      const double hit = ranked_.gains[place];
      const double per_place = 1 / static_cast<double>(place + 1);
      ranked_.early_worths[place] = ((hits + 1 - hit) * per_place - hits_by_place) * unit;
      ranked_.late_worths[place] = ((hits + hit) * per_place - hits_by_place) * unit;
      hits += hit;
      hits_by_place += hit * per_place;
    }
  }

  void compare(std::size_t early, std::size_t late) {
    const real_pair found = ranked_.rule.compare(ranked_.as_early(early), ranked_.as_late(late));
    ranked_.gradients[early] += found.g;
    ranked_.gradients[late] -= found.g;
    ranked_.hessians[early] += found.h;
    ranked_.hessians[late] += found.h;
  }

  void compare_drawn(std::size_t query) {
    const std::size_t rows = order_.size();
    gains_.assign(ranked_.gains.begin(), ranked_.gains.end());
    order_downwards(gains_, by_gain_);
    for (std::size_t first = 0, end = 0; first < rows; first = end) {
      while (end < rows && gains_[by_gain_[end]] == gains_[by_gain_[first]]) ++end;
      const std::size_t others = rows - (end - first);
      for (std::size_t i = first; i < end && others != 0; ++i)
        for (std::size_t draw = 0; draw < all_.pairs_per_row_; ++draw) {
          const std::size_t place = by_gain_[i];
          const std::size_t drawn = detail::high_product(
              hash_with(hash_with(all_.key_of_row(query, order_[place]), salt_), draw), others);
          const std::size_t other = by_gain_[drawn < first ? drawn : drawn + (end - first)];
          compare(std::min(place, other), std::max(place, other));
        }
    }
  }

  double normaliser() const {
    if (!options_.lambdarank_normalization) return 1;
    if (options_.lambdarank_pair_method == pair_method::mean)
      return 1 / static_cast<double>(all_.pairs_per_row_);
    const double push = ranked_.total_push;
    return push > 0 ? portable_log(1 + push) / std::numbers::ln2 / push : 1;
  }

  const lambda_gradients& all_;
  const train_options& options_;
  dcg_rule dcg_;
  std::uint64_t salt_;
  std::vector<float> margins_;
  std::vector<std::uint64_t> order_;
  ranked_query ranked_;
  std::vector<float> gains_;
  std::vector<std::uint64_t> by_gain_;
};

lambda_gradients::lambda_gradients(workers threads, const examples& rows,
                                   std::vector<std::uint64_t> hashes, objective goal,
                                   const train_options& options)
    : threads_(threads),
      goal_(goal),
      options_(options),
      pairs_per_row_(pairs_per_sample(options)),
      groups_(rows, hashes, detail::or_alone(options.ranks)) {
  const bool takes_top = options.lambdarank_pair_method == pair_method::topk;
  dcg_rule dcg(options.ndcg_exp_gain);
  std::vector<real_pair> weights;
  for (std::size_t query = 0; query < groups_.count(); ++query) {
    // From the query's rows and not its id, which a file and a frame may spell differently.
    std::uint64_t sum = 0;
    for (const std::size_t at : groups_.arrivals(query)) sum += hashes[at];
    query_hashes_.push_back(hash_with(0, sum));
    if (goal == objective::rank_ndcg)
      ideal_gains_.push_back(
          dcg.ideal(groups_.relevance(query), takes_top ? pairs_per_row_ : SIZE_MAX));
    weights.push_back({groups_.weight(query), 1});
  }
  mean_weight_ = mean_of(weights, threads_, "training", detail::or_alone(options.ranks));
}

std::uint64_t lambda_gradients::key_of_row(std::size_t query, std::size_t place) const {
  return hash_with(query_hashes_[query], place);
}

std::vector<std::uint64_t> lambda_gradients::sample_keys() const {
  std::vector<std::uint64_t> keys(groups_.rows());
  for (std::size_t query = 0; query < groups_.count(); ++query)
    for (std::size_t place = 0; const std::size_t at : groups_.arrivals(query))
      keys[at] = key_of_row(query, place++);
  return groups_.shuffle().send_back(std::move(keys));
}

void lambda_gradients::find(std::vector<float>& margins, unsigned round,
                            std::vector<gradient>& found) const {
  constexpr std::size_t queries_per_task = 16;
  margins = groups_.shuffle().send(std::move(margins));
  found.resize(margins.size());
  std::vector<query_pairs> by_worker(threads_.size(), {*this, round});
  threads_.for_each(detail::divide_up(groups_.count(), queries_per_task),
                    [&](std::size_t task, std::size_t worker_index) {
                      const std::size_t end =
                          std::min(groups_.count(), (task + 1) * queries_per_task);
                      for (std::size_t query = task * queries_per_task; query < end; ++query)
                        by_worker[worker_index].write(query, margins, found);
                    });
  found = groups_.shuffle().send_back(std::move(found));
}

}  // namespace twinfold::trees
