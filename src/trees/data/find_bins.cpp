#include "trees/data/find_bins.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <string>

#include "cluster/collectives.hpp"

namespace twinfold::trees {
namespace {

using operation = communicator::operation;
using limits = std::numeric_limits<float>;

/// A column over all ranks.
struct whole_column {
  std::int64_t present = 0;
  std::vector<std::uint32_t> distinct;  ///< More than `most_bins` of them may not be all.
  std::span<const std::int64_t> quantiles;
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

/// A quantile of all ranks' values lies between the least and the greatest of their own. Counts
/// summed over the ranks then halve that range until it is one key; one rank starts there.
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

  std::vector<probe> searches(low.size());
  for (;;) {
    std::vector<probe> probes;
    for (std::size_t i = 0; i < low.size(); ++i) {
      if (low[i] >= high[i]) continue;
      searches[i].column = static_cast<std::uint32_t>(i / quantile_steps);
      searches[i].limit = static_cast<std::uint32_t>((low[i] + high[i]) / 2);
      probes.push_back(searches[i]);
    }
    if (probes.empty()) return low;
    const std::vector<std::int64_t> own_counts = columns.count_up_to(probes);
    std::vector<std::int64_t> counts = own_counts;
    ranks.reduce(counts, operation::sum);
    for (std::size_t i = 0, next = 0; i < low.size(); ++i) {
      if (low[i] >= high[i]) continue;
      probe& search = searches[i];
      const auto own_count = static_cast<std::uint32_t>(own_counts[next]);
      if (static_cast<std::size_t>(counts[next++]) >=
          quantile_count(i % quantile_steps, whole[search.column].present)) {
        high[i] = search.limit;
        search.most = own_count;
      } else {
        low[i] = std::int64_t{search.limit} + 1;
        search.least = own_count;
      }
    }
  }
}

std::vector<std::int64_t> count_categories(sorted_columns& columns,
                                           std::span<const feature> features, communicator& ranks) {
  std::vector<probe> probes;
  for (std::uint32_t column = 0; column < features.size(); ++column)
    for (std::size_t code = 0; code < features[column].categories.size(); ++code)
      probes.push_back({column, key_of(static_cast<float>(code))});
  std::vector<std::int64_t> counts = columns.count_up_to(probes);
  ranks.reduce(counts, operation::sum);
  return counts;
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

/// Cuts into `parts` of equal count. A value that fills a part gets a bin to itself.
std::vector<float> edges_at_quantiles(const whole_column& column, std::size_t parts) {
  std::vector<float> edges = {limits::lowest()};
  std::uint32_t last = column.distinct.front();
  for (std::size_t part = 1; part < parts; ++part) {
    const auto key =
        static_cast<std::uint32_t>(column.quantiles[part * quantile_steps / parts - 1]);
    const float edge = key == last ? std::nextafter(value_of(key), limits::max()) : value_of(key);
    if (edge > edges.back()) edges.push_back(edge);
    last = key;
  }
  return edges;
}

std::vector<float> number_edges(const whole_column& column, std::size_t limit) {
  if (column.distinct.size() <= limit) return edges_between(column.distinct);
  std::vector<float> edges = edges_at_quantiles(column, limit);
  // Repeated values leave bins unused, which finer parts can fill.
  for (std::size_t parts = limit; (parts += parts / 8 + 1) <= quantile_steps;) {
    std::vector<float> finer = edges_at_quantiles(column, parts);
    if (finer.size() > limit) break;
    edges = std::move(finer);
  }
  return edges;
}

}  // namespace

std::vector<feature_bins> find_bins(sorted_columns& columns, std::span<const feature> features,
                                    std::int64_t rows, unsigned limit, communicator& ranks) {
  const std::vector<column_summary> own = columns.summarise();
  std::vector<whole_column> whole = merge(own, ranks);
  const std::vector<std::int64_t> quantiles = exact_quantiles(columns, own, whole, ranks);
  const std::vector<std::int64_t> counts = count_categories(columns, features, ranks);

  std::vector<feature_bins> all(features.size());
  for (std::size_t i = 0, first_count = 0; i < features.size(); ++i) {
    const std::size_t categories = features[i].categories.size();
    const std::size_t room = whole[i].present == rows ? limit : std::min(limit, missing_bin);
    whole[i].quantiles = std::span(quantiles).subspan(i * quantile_steps, quantile_steps);
    const std::vector<float> edges =
        features[i].is_categorical
            ? kept_categories(std::span(counts).subspan(first_count, categories), room)
            : number_edges(whole[i], room);
    first_count += categories;
    std::fill(std::ranges::copy(edges, all[i].edges).out, std::end(all[i].edges),
              limits::infinity());
    all[i].count = static_cast<std::uint32_t>(edges.size());
    all[i].is_categorical = features[i].is_categorical;
  }
  return all;
}

}  // namespace twinfold::trees
