// A thread takes a query at a time.
#include <algorithm>

#include "trees/ranking/cpu/pair_loops.hpp"
#include "trees/ranking/lambda_gradients.hpp"

namespace twinfold::trees {
namespace {

class alignas(64) query_worker {
 public:
  explicit query_worker(const lambda_plan& plan) : plan_(plan), rule_(plan.rule) {}

  /// Both arrays are by arrival.
  void write(std::size_t query, std::span<const float> margins, unsigned round, gradient* out) {
    const std::span arrivals = plan_.groups.arrivals(query);
    const query_constants& constants = plan_.queries[query];
    const ranked_query ranked = rank(query, margins);
    if (rule_.draws_pairs) {
      compare_drawn(query, ranked, round);
      const double factor = rule_.factor_for_draws(constants);
      for (std::size_t place = 0; place < ranked.size; ++place)
        out[arrivals[order_[place]]] = scaled(drawn_totals_[place], factor);
    } else {
      compare_top(ranked, rule_.for_pairs_of(ranked), rule_.pairs_per_row, top_totals_);
      const double factor = rule_.factor_for_top(constants, top_totals_.pull);
      for (std::size_t place = 0; place < ranked.size; ++place)
        out[arrivals[order_[place]]] =
            scaled(real_pair{top_totals_.gradients[place], top_totals_.hessians[place]}, factor);
    }
  }

 private:
  ranked_query rank(std::size_t query, std::span<const float> margins) {
    plan_.groups.gather(query, margins, margins_);
    order_downwards(margins_, order_);
    columns_.resize(ranked_query::columns * order_.size());
    const ranked_query ranked(columns_.data(), order_.size());
    const std::span relevance = plan_.groups.relevance(query);
    const double unit = plan_.queries[query].metric_unit;
    for (std::size_t place = 0; place < ranked.size; ++place)
      rule_.describe(ranked, place, margins_[order_[place]], relevance[order_[place]],
                     plan_.discounts[place] * unit);
    find_odds(ranked);
    if (rule_.goal == objective::rank_map) ranked.set_map_worths(unit);
    return ranked;
  }

  void compare_drawn(std::size_t query, const ranked_query& ranked, unsigned round) {
    places_.resize(ranked.size);
    for (std::uint32_t place = 0; place < ranked.size; ++place) places_[order_[place]] = place;
    drawn_totals_.assign(ranked.size, {});
    const std::uint32_t* by_relevance = &plan_.by_relevance[plan_.groups.starts()[query]];
    const pair_drawer drawer{
        rule_,        ranked,        plan_.queries[query], salt_of_draws(plan_.seed, round),
        by_relevance, places_.data()};
    const auto add = [totals = drawn_totals_.data()](std::size_t place, sums term) {
      totals[place] = totals[place] + term;
    };
    const std::span relevance = plan_.groups.relevance(query);
    for (std::size_t first = 0, end = 0; first < ranked.size; first = end) {
      while (end < ranked.size && relevance[by_relevance[end]] == relevance[by_relevance[first]])
        ++end;
      for (std::size_t at = first; at < end; ++at) drawer.draw(at, {first, end}, add);
    }
  }

  const lambda_plan& plan_;
  lambda_rule rule_;
  std::vector<float> margins_;
  std::vector<std::uint64_t> order_;
  std::vector<std::uint32_t> places_;
  std::vector<double> columns_;
  pair_totals top_totals_;
  std::vector<sums> drawn_totals_;
};

class cpu_lambdas final : public lambda_gradients {
 public:
  cpu_lambdas(const executor& on, lambda_plan plan)
      : threads_(on), plan_(std::move(plan)), by_worker_(threads_.size(), query_worker(plan_)) {}

  void find(std::span<const float> margins, unsigned round, gradient* found) override {
    const row_shuffle& shuffle = plan_.groups.shuffle();
    if (shuffle.is_local()) return find_by_arrival(margins, round, found);
    std::vector<gradient> owned(plan_.groups.rows());
    find_by_arrival(shuffle.send(std::vector(margins.begin(), margins.end())), round, owned.data());
    std::ranges::copy(shuffle.send_back(std::move(owned)), found);
  }

 private:
  void find_by_arrival(std::span<const float> margins, unsigned round, gradient* found) {
    plan_.groups.for_each(threads_, [&](std::size_t query, std::size_t worker_index) {
      by_worker_[worker_index].write(query, margins, round, found);
    });
  }

  workers threads_;
  lambda_plan plan_;
  std::vector<query_worker> by_worker_;
};

}  // namespace

std::unique_ptr<lambda_gradients> make_cpu_lambdas(const executor& on, lambda_plan plan) {
  return std::make_unique<cpu_lambdas>(on, std::move(plan));
}

}  // namespace twinfold::trees
