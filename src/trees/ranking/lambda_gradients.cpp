#include "trees/ranking/lambda_gradients.hpp"

#include <algorithm>
#include <numeric>

#include "cluster/collectives.hpp"
#include "trees/metrics/metric.hpp"
#include "trees/ranking/dcg.hpp"
#include "trees/train/means.hpp"
#include "trees/train/sampling.hpp"

namespace twinfold::trees {

/// One thread's work on a query at a time. Its arrays are by place, from the highest margin down.
class alignas(64) lambda_gradients::query_pairs {
 public:
  query_pairs(const lambda_gradients& all, unsigned round)
      : all_(all),
        options_(all.options_),
        dcg_(options_.ndcg_exp_gain),
        salt_(hash_with(hash_with(5, options_.seed), round)) {}

  void write(std::size_t query, std::span<const float> margins, std::span<gradient> out) {
    rank(query, margins);
    if (options_.lambdarank_pair_method == pair_method::topk)
      compare_top();
    else
      compare_drawn(all_.groups_.of(query, all_.keys_));
    const double factor = normaliser() * all_.groups_.weight(query) / all_.mean_weight_;
    for (std::size_t place = 0; place < rows_.size(); ++place)
      out[order_[place]] = {static_cast<float>(rows_[place].sum.g * factor),
                            static_cast<float>(rows_[place].sum.h * factor)};
  }

 private:
  struct ranked_row {
    double margin;
    double odds;  ///< The exp of the margin, less the highest.
    double gain;
    double discount;
    real_pair sum = {};
  };

  void rank(std::size_t query, std::span<const float> margins) {
    constexpr double least_exponent = -200;  // So that no product of two odds is 0.
    order_by_margin(margins, order_);
    const std::span relevance = all_.groups_.of(query, all_.groups_.relevance());
    const std::span discounts = dcg_.discounts(margins.size());
    const bool is_ndcg = all_.goal_ == objective::rank_ndcg;
    const double top = margins[order_.front()];
    rows_.clear();
    for (const std::size_t row : order_)
      rows_.push_back({margins[row], portable_exp(std::max(margins[row] - top, least_exponent)),
                       is_ndcg ? dcg_.gain(relevance[row]) : relevance[row],
                       discounts[rows_.size()]});
    divides_by_distance_ = options_.lambdarank_score_normalization && rows_.back().margin != top;
    total_push_ = 0;
    unit_ = is_ndcg && all_.ideal_gains_[query] != 0 ? 1 / all_.ideal_gains_[query] : 1;
    if (all_.goal_ != objective::rank_map) return;
    hits_.assign(1, {});
    for (const ranked_row& row : rows_)
      hits_.push_back({hits_.back().count + row.gain,
                       hits_.back().by_place + row.gain / static_cast<double>(hits_.size())});
    unit_ = 1 / std::max(hits_.back().count, 1.0);
  }

  /// How much the query's metric would change if two rows swapped places, before `unit_`.
  double change(std::size_t early, std::size_t late) const {
    if (all_.goal_ == objective::rank_ndcg)
      return std::abs(rows_[early].gain - rows_[late].gain) *
             (rows_[early].discount - rows_[late].discount);
    if (all_.goal_ == objective::rank_pairwise) return 1;
    // The relevant row's own precision changes, and so does that of each relevant row between.
    const double before = hits_[early].count + 1;
    const double between = hits_[late].count - hits_[early + 1].count;
    return before / static_cast<double>(early + 1) -
           (before + between) / static_cast<double>(late + 1) + hits_[late].by_place -
           hits_[early + 1].by_place;
  }

  TWINFOLD_DETAIL_INLINE void compare(std::size_t early, std::size_t late, real_pair& early_sum) {
    constexpr double least_curvature = 1e-16;
    const ranked_row& first = rows_[early];
    ranked_row& second = rows_[late];
    const double distance = divides_by_distance_ ? first.margin - second.margin + 0.01 : 1;
    const double per_odds = 1 / (first.odds + second.odds);
    const double size = change(early, late) * unit_ / distance;
    const double pull = (first.gain > second.gain ? -second.odds : first.odds) * per_odds * size;
    const double curvature =
        2 * std::max(first.odds * per_odds * second.odds * per_odds, least_curvature) * size;
    early_sum = {early_sum.g + pull, early_sum.h + curvature};
    second.sum = {second.sum.g - pull, second.sum.h + curvature};
    total_push_ += 2 * std::abs(pull);
  }

  void compare_top() {
    for (std::size_t early = 0; early < std::min(all_.pairs_per_row_, rows_.size()); ++early) {
      // Listed first, since a branch on each pair would often be guessed wrong.
      others_.resize(rows_.size());
      std::size_t count = 0;
      for (std::size_t late = early + 1; late < rows_.size(); ++late) {
        others_[count] = late;
        count += rows_[late].gain != rows_[early].gain ? 1 : 0;
      }
      real_pair sum = rows_[early].sum;
      for (std::size_t i = 0; i < count; ++i) compare(early, others_[i], sum);
      rows_[early].sum = sum;
    }
  }

  void compare_drawn(std::span<const std::uint64_t> keys) {
    const auto gain_at = [&](std::size_t place) { return rows_[place].gain; };
    others_.resize(rows_.size());
    std::iota(others_.begin(), others_.end(), 0);
    std::ranges::stable_sort(others_, {}, gain_at);
    for (auto first = others_.begin(); first != others_.end();) {
      const auto end = std::ranges::upper_bound(first, others_.end(), gain_at(*first), {}, gain_at);
      const std::size_t alike = end - first;
      for (const std::size_t place : std::span(first, alike == rows_.size() ? first : end))
        for (std::size_t draw = 0; draw < all_.pairs_per_row_; ++draw) {
          std::size_t drawn = detail::high_product(
              hash_with(hash_with(keys[order_[place]], salt_), draw), rows_.size() - alike);
          if (std::cmp_greater_equal(drawn, first - others_.begin())) drawn += alike;
          const std::size_t early = std::min(place, others_[drawn]);
          compare(early, std::max(place, others_[drawn]), rows_[early].sum);
        }
      first = end;
    }
  }

  double normaliser() const {
    if (!options_.lambdarank_normalization) return 1;
    if (options_.lambdarank_pair_method == pair_method::mean)
      return 1 / static_cast<double>(all_.pairs_per_row_);
    return total_push_ > 0 ? portable_log(1 + total_push_) / std::numbers::ln2 / total_push_ : 1;
  }

  /// Of the relevant rows before a place: how many they are, and the sum of one over their places.
  struct hits {
    double count = 0;
    double by_place = 0;
  };

  const lambda_gradients& all_;
  const train_options& options_;
  dcg_rule dcg_;
  std::uint64_t salt_;
  std::vector<std::uint64_t> order_;
  std::vector<ranked_row> rows_;
  std::vector<hits> hits_;
  std::vector<std::size_t> others_;
  bool divides_by_distance_ = false;
  double unit_ = 1;
  double total_push_ = 0;
};

lambda_gradients::lambda_gradients(workers threads, const examples& rows,
                                   std::vector<std::uint64_t> hashes, objective goal,
                                   const train_options& options)
    : threads_(threads),
      goal_(goal),
      options_(options),
      pairs_per_row_(pairs_per_sample(options)),
      groups_(rows, hashes, detail::or_alone(options.ranks)),
      keys_(groups_.grouped(std::move(hashes))) {
  const bool takes_top = options.lambdarank_pair_method == pair_method::topk;
  dcg_rule dcg(options.ndcg_exp_gain);
  std::vector<real_pair> weights;
  for (std::size_t query = 0; query < groups_.count(); ++query) {
    // From the query's rows and not its id, which a file and a frame may spell differently.
    const std::span keys = groups_.of(query, keys_);
    const std::uint64_t of_query = std::reduce(keys.begin(), keys.end());
    for (std::size_t i = 0; i < keys.size(); ++i) keys[i] = hash_with(hash_with(0, of_query), i);
    if (goal == objective::rank_ndcg)
      ideal_gains_.push_back(
          dcg.ideal(groups_.of(query, groups_.relevance()), takes_top ? pairs_per_row_ : SIZE_MAX));
    weights.push_back({groups_.weight(query), 1});
  }
  mean_weight_ = mean_of(weights, threads_, "training", detail::or_alone(options.ranks));
}

std::vector<gradient> lambda_gradients::find(std::span<const float> margins, unsigned round) const {
  constexpr std::size_t queries_per_task = 8;
  const std::vector<float> grouped = groups_.grouped(std::vector(margins.begin(), margins.end()));
  std::vector<gradient> found(grouped.size());
  std::vector<query_pairs> by_worker(threads_.size(), {*this, round});
  threads_.for_each(detail::divide_up(groups_.count(), queries_per_task),
                    [&](std::size_t task, std::size_t worker_index) {
                      const std::size_t end =
                          std::min(groups_.count(), (task + 1) * queries_per_task);
                      for (std::size_t query = task * queries_per_task; query < end; ++query)
                        by_worker[worker_index].write(query, groups_.of(query, grouped),
                                                      groups_.of(query, found));
                    });
  return groups_.by_row(found);
}

}  // namespace twinfold::trees
