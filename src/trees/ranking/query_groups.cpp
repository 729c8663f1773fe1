#include "trees/ranking/query_groups.hpp"

#include <fmt/core.h>
#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>
#include <numeric>

#include "cluster/collectives.hpp"
#include "trees/data/sorted_column.hpp"
#include "trees/train/sampling.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

std::vector<std::uint64_t> hashes_of(std::span<const std::int64_t> queries) {
  std::vector<std::uint64_t> hashes(queries.size());
  std::ranges::transform(queries, hashes.begin(), [](std::int64_t id) { return hash_with(0, id); });
  return hashes;
}

}  // namespace

query_groups::query_groups(const workers& threads, const examples& rows,
                           std::vector<std::uint64_t>& hashes, communicator& ranks)
    : shuffle_(hashes_of(rows.queries), ranks) {
  const std::vector ids = shuffle_.send(std::vector(rows.queries.begin(), rows.queries.end()));
  const bool has_hashes = detail::is_true_of_any(ranks, !hashes.empty());
  if (has_hashes) hashes = shuffle_.send(std::move(hashes));
  order_.resize(ids.size());
  std::iota(order_.begin(), order_.end(), 0);
  if (!std::ranges::is_sorted(ids))
    std::ranges::stable_sort(order_, {}, [&](std::size_t at) { return ids[at]; });

  std::vector<float> weights(rows.weights.begin(), rows.weights.end());
  weights.resize(rows.queries.size(), 1);
  weights = shuffle_.send(std::move(weights));
  detail::fail_together(ranks, [&] {
    for (std::size_t place = 0; place < order_.size(); ++place) {
      const float weight = weights[order_[place]];
      if (place == 0 || ids[order_[place]] != ids[order_[place - 1]]) {
        starts_.push_back(place);
        weights_.push_back(weight);
      } else if (weight != weights_.back()) {
        throw input_error({},
                          fmt::format("the rows of one query have the weights {} and {}",
                                      weights_.back(), weight),
                          "In ranking a weight is a query's, so give all of its rows the same.");
      }
    }
  });
  starts_.push_back(order_.size());

  const std::vector targets = shuffle_.send(std::vector(rows.targets.begin(), rows.targets.end()));
  relevance_.resize(order_.size());
  for_each(threads, [&](std::size_t query, std::size_t) {
    const std::span own = std::span(order_).subspan(starts_[query], arrivals(query).size());
    if (has_hashes) std::ranges::sort(own, {}, [&](std::size_t at) { return hashes[at]; });
    std::ranges::transform(own, &relevance_[starts_[query]],
                           [&](std::size_t at) { return targets[at]; });
  });
}

void query_groups::gather(std::size_t query, std::span<const float> arrived,
                          std::vector<float>& own) const {
  own.resize(arrivals(query).size());
  std::ranges::transform(arrivals(query), own.begin(), [&](std::size_t at) { return arrived[at]; });
}

void order_downwards(std::span<const float> values, std::vector<std::uint64_t>& places) {
  static thread_local const hwy::Sorter sorter;
  places.resize(values.size());
  for (std::size_t i = 0; i < values.size(); ++i)
    places[i] = std::uint64_t{~key_of(values[i])} << 32 | i;
  sorter(places.data(), places.size(), hwy::SortAscending());
  for (std::uint64_t& place : places) place &= UINT32_MAX;
}

}  // namespace twinfold::trees
