#include "trees/data/find_bins.hpp"

#include <algorithm>
#include <limits>
#include <string>

#include "cluster/collectives.hpp"
#include "trees/data/number_cuts.hpp"

namespace twinfold::trees {
namespace {

using operation = communicator::operation;
using limits = std::numeric_limits<float>;

constexpr std::size_t searches_at_once = 256 * quantile_steps;

/// A column over all ranks.
struct whole_column {
  std::int64_t present = 0;
  std::vector<std::uint32_t> distinct;  ///< More than `most_bins` of them may not be all.
};

std::vector<whole_column> merge(std::span<const column_summary> own, communicator& ranks) {
  std::vector<std::int64_t> present;
  std::vector<std::string> distinct;
  for (const column_summary& summary : own) {
    present.push_back(static_cast<std::int64_t>(summary.present));
    distinct.emplace_back(reinterpret_cast<const char*>(summary.distinct),
                          summary.distinct_count * sizeof(std::uint32_t));
  }
  ranks.reduce(present, operation::sum);
  distinct = detail::gather_lists(ranks, distinct);

  std::vector<whole_column> whole(own.size());
  for (std::size_t i = 0; i < own.size(); ++i) {
    whole[i].present = present[i];
    std::string packed;
    for (std::size_t at = i; at < distinct.size(); at += own.size()) packed += distinct[at];
    std::vector<std::uint32_t>& keys = whole[i].distinct;
    keys.resize(packed.size() / sizeof(std::uint32_t));
    std::ranges::copy(packed, reinterpret_cast<char*>(keys.data()));
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
  }
  return whole;
}

/// A quantile of all ranks' values lies between the least and the greatest of their own. So one
/// rank has nothing to search for.
std::vector<std::int64_t> exact_quantiles(sorted_columns& columns,
                                          std::span<const column_summary> own,
                                          std::span<const whole_column> whole,
                                          communicator& ranks) {
  std::vector<std::int64_t> low(own.size() * quantile_steps, missing_key);
  std::vector<std::int64_t> high(low.size(), 0);
  for (std::size_t i = 0; i < low.size(); ++i)
    if (const column_summary& summary = own[i / quantile_steps]; summary.present != 0)
      low[i] = high[i] = summary.quantiles[i % quantile_steps];
  ranks.reduce(low, operation::min);
  ranks.reduce(high, operation::max);

  for (std::size_t first = 0; first < low.size(); first += searches_at_once) {
    const std::size_t end = std::min(first + searches_at_once, low.size());
    std::vector<quantile_search> searches;
    for (std::size_t i = first; i < end; ++i) {
      const auto column = static_cast<std::uint32_t>(i / quantile_steps);
      const std::size_t count = quantile_count(i % quantile_steps, whole[column].present);
      searches.push_back({column, static_cast<std::int64_t>(count), low[i], high[i]});
    }
    find_quantiles(searches, columns, ranks);
    for (std::size_t i = first; i < end; ++i) low[i] = searches[i - first].low;
  }
  return low;
}

std::vector<std::int64_t> count_categories(sorted_columns& columns,
                                           std::span<const feature> features, communicator& ranks) {
  std::vector<probe> probes;
  for (std::uint32_t column = 0; column < features.size(); ++column)
    for (std::size_t code = 0; code < features[column].categories.size(); ++code)
      probes.push_back({column, key_of(static_cast<float>(code))});
  return count_on_all_ranks(probes, columns, ranks);
}

/// The commonest, and of equals the first.
std::vector<float> kept_categories(std::span<const std::int64_t> counts_up_to, std::size_t limit) {
  std::vector<std::pair<std::int64_t, std::size_t>> seen;
  for (std::size_t code = 0; code < counts_up_to.size(); ++code)
    if (const auto count = counts_up_to[code] - (code == 0 ? 0 : counts_up_to[code - 1]); count > 0)
      seen.emplace_back(-count, code);
  std::ranges::sort(seen);
  if (seen.size() > limit) seen.resize(std::min<std::size_t>(limit, missing_bin));
  std::vector<float> codes;
  codes.reserve(seen.size());
  for (const auto& [rarity, code] : seen) codes.push_back(static_cast<float>(code));
  std::ranges::sort(codes);
  return codes;
}

std::vector<float> edges_between(std::span<const std::uint32_t> distinct) {
  std::vector<float> edges = {limits::lowest()};
  for (std::size_t i = 1; i < distinct.size(); ++i) {
    const float below = value_of(distinct[i - 1]);
    const float above = value_of(distinct[i]);
    const auto middle = static_cast<float>((double{below} + above) / 2);
    edges.push_back(middle > below ? middle : above);
  }
  return edges;
}

void set_edges(const std::vector<float>& edges, feature_bins& bins) {
  std::fill(std::ranges::copy(edges, bins.edges).out, std::end(bins.edges), limits::infinity());
  bins.count = static_cast<std::uint32_t>(edges.size());
}

}  // namespace

std::vector<feature_bins> find_bins(sorted_columns& columns, std::span<const feature> features,
                                    std::int64_t rows, unsigned limit, communicator& ranks) {
  const std::vector<column_summary> own = columns.summarise();
  const std::vector<whole_column> whole = merge(own, ranks);
  const std::vector<std::int64_t> quantiles = exact_quantiles(columns, own, whole, ranks);
  const std::vector<std::int64_t> counts = count_categories(columns, features, ranks);

  std::vector<feature_bins> all(features.size());
  std::vector<number_cuts> cuts;
  for (std::size_t i = 0, first_count = 0; i < features.size(); ++i) {
    const std::size_t categories = features[i].categories.size();
    const std::size_t room = whole[i].present == rows ? limit : std::min(limit, missing_bin);
    all[i].is_categorical = features[i].is_categorical;
    if (features[i].is_categorical)
      set_edges(kept_categories(std::span(counts).subspan(first_count, categories), room), all[i]);
    else if (whole[i].distinct.size() <= room)
      set_edges(edges_between(whole[i].distinct), all[i]);
    else
      cuts.emplace_back(i, whole[i].present, whole[i].distinct.front(),
                        std::span(quantiles).subspan(i * quantile_steps, quantile_steps), room);
    first_count += categories;
  }
  number_cuts::refine(cuts, columns, ranks);
  for (const number_cuts& each : cuts) set_edges(each.edges(), all[each.column()]);
  return all;
}

}  // namespace twinfold::trees
