#include "trees/data/find_bins.hpp"

#include <algorithm>
#include <limits>
#include <string>

#include "cluster/collectives.hpp"
#include "trees/data/number_cuts.hpp"
#include "twinfold/core/detail/bits.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

using operation = communicator::operation;
using limits = std::numeric_limits<float>;

constexpr std::size_t searches_at_once = std::size_t{1} << 18;

/// Bins are cut at some of the quantiles, which are finer.
summary_layout summaries_for(unsigned bins) {
  return {.steps = std::size_t{4} * std::max(bins, byte_bins),
          .most_distinct = std::size_t{bins} + 1};
}

/// A column over all ranks.
struct whole_column {
  std::int64_t present = 0;
  std::vector<std::uint32_t> distinct;  ///< Where they outnumber the bins, they may not be all.
};

std::vector<whole_column> merge(std::span<const std::uint32_t> own, summary_layout layout,
                                communicator& ranks) {
  std::vector<whole_column> whole(own.size() / layout.size());
  std::vector<std::int64_t> present;
  std::vector<std::string> distinct;
  for (std::size_t i = 0; i < whole.size(); ++i) {
    const std::uint32_t* summary = &own[i * layout.size()];
    present.push_back(summary_layout::present(summary));
    distinct.emplace_back(reinterpret_cast<const char*>(summary + layout.distinct()),
                          summary[summary_layout::distinct_count] * sizeof(std::uint32_t));
  }
  ranks.reduce(present, operation::sum);
  distinct = detail::gather_lists(ranks, distinct);

  for (std::size_t i = 0; i < whole.size(); ++i) {
    whole[i].present = present[i];
    std::string packed;
    for (std::size_t at = i; at < distinct.size(); at += whole.size()) packed += distinct[at];
    std::vector<std::uint32_t>& keys = whole[i].distinct;
    keys.resize(packed.size() / sizeof(std::uint32_t));
    std::ranges::copy(packed, reinterpret_cast<char*>(keys.data()));
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
  }
  return whole;
}

/// Of the `wanted` columns. A quantile of all ranks' values lies between the least and the greatest
/// of their own, so one rank has nothing to search for.
std::vector<std::int64_t> exact_quantiles(sorted_columns& columns,
                                          std::span<const std::uint32_t> wanted,
                                          std::span<const std::uint32_t> own, summary_layout layout,
                                          std::span<const whole_column> whole,
                                          communicator& ranks) {
  const std::size_t steps = layout.steps;
  std::vector<std::int64_t> low(wanted.size() * steps, missing_key);
  std::vector<std::int64_t> high(low.size(), 0);
  for (std::size_t i = 0; i < wanted.size(); ++i)
    if (const auto* summary = &own[wanted[i] * layout.size()];
        summary_layout::present(summary) != 0)
      for (std::int64_t* bounds : {low.data(), high.data()})
        std::copy_n(summary + summary_layout::quantiles, steps, bounds + i * steps);
  if (ranks.size() == 1) return low;
  ranks.reduce(low, operation::min);
  ranks.reduce(high, operation::max);

  for (std::size_t first = 0; first < low.size(); first += searches_at_once) {
    const std::size_t end = std::min(first + searches_at_once, low.size());
    std::vector<quantile_search> searches;
    for (std::size_t i = first; i < end; ++i) {
      const std::uint32_t column = wanted[i / steps];
      const std::size_t count = quantile_count(i % steps, steps, whole[column].present);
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

/// Keeps the commonest, and of equals the first. The rest count as missing.
void bin_categories(std::span<const std::int64_t> counts_up_to, feature_bins& bins) {
  std::vector<std::pair<std::int64_t, std::size_t>> seen;
  for (std::size_t code = 0; code < counts_up_to.size(); ++code)
    if (const auto count = counts_up_to[code] - (code == 0 ? 0 : counts_up_to[code - 1]); count > 0)
      seen.emplace_back(-count, code);
  if (seen.size() > most_bins) {
    std::ranges::sort(seen);
    bins.categories_left_out = seen.size() - most_bins;
    bins.has_missing = true;
    seen.resize(most_bins);
  }
  for (const auto& [rarity, code] : seen) bins.edges.push_back(static_cast<float>(code));
  std::ranges::sort(bins.edges);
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

}  // namespace

std::size_t features_binned_at_once(unsigned limit) {
  constexpr std::size_t summary_words = std::size_t{1} << 19;
  return detail::divide_up(summary_words, summaries_for(limit).size());
}

std::vector<feature_bins> find_bins(sorted_columns& columns, std::span<const feature> features,
                                    std::int64_t rows, unsigned limit, communicator& ranks) {
  const summary_layout layout = summaries_for(limit);
  const std::vector<std::uint32_t> own = columns.summarise(layout);
  const std::vector<whole_column> whole = merge(own, layout, ranks);
  const std::vector<std::int64_t> counts = count_categories(columns, features, ranks);

  std::vector<feature_bins> all(features.size());
  const auto room_in = [&](std::size_t i) {
    return limit == byte_bins && all[i].has_missing ? limit - 1 : limit;
  };
  std::vector<std::uint32_t> to_cut;
  for (std::size_t i = 0, first_count = 0; i < features.size(); ++i) {
    const std::size_t categories = features[i].categories.size();
    all[i].is_categorical = features[i].is_categorical;
    all[i].has_missing = whole[i].present != rows;
    if (features[i].is_categorical)
      bin_categories(std::span(counts).subspan(first_count, categories), all[i]);
    else if (whole[i].distinct.size() <= room_in(i))
      all[i].edges = edges_between(whole[i].distinct);
    else
      to_cut.push_back(static_cast<std::uint32_t>(i));
    first_count += categories;
  }

  const std::vector<std::int64_t> quantiles =
      exact_quantiles(columns, to_cut, own, layout, whole, ranks);
  std::vector<number_cuts> cuts;
  cuts.reserve(to_cut.size());
  for (const std::uint32_t i : to_cut)
    cuts.emplace_back(i, whole[i].present, whole[i].distinct.front(),
                      std::span(quantiles).subspan(cuts.size() * layout.steps, layout.steps),
                      room_in(i));
  number_cuts::refine(cuts, columns, ranks);
  for (const number_cuts& each : cuts) all[each.column()].edges = each.edges();
  return all;
}

bin_layout lay_out(std::span<const feature_bins> bins, std::span<const int> directions) {
  enum kind { narrow, wide, wide_categorical };
  const auto kind_of = [](const feature_bins& each) {
    if (each.is_categorical) return each.edges.size() < byte_bins ? narrow : wide_categorical;
    return each.edges.size() + (each.has_missing ? 1 : 0) <= byte_bins ? narrow : wide;
  };
  bin_layout layout;
  for (const kind next : {narrow, wide, wide_categorical}) {
    if (next == wide) layout.first_wide = layout.columns.size();
    if (next == wide_categorical) layout.first_wide_categorical = layout.columns.size();
    for (std::uint32_t feature = 0; feature < bins.size(); ++feature) {
      const feature_bins& each = bins[feature];
      if (kind_of(each) != next) continue;
      if (layout.cells() > INT32_MAX)
        throw usage_error("the features have over 2^31 bins in all", "Lower --bins.");
      layout.columns.push_back(
          {feature, static_cast<std::uint32_t>(layout.cells()),
           static_cast<std::uint32_t>(each.edges.size()), each.is_categorical, each.has_missing,
           static_cast<std::int8_t>(feature < directions.size() ? directions[feature] : 0)});
      layout.edges.insert(layout.edges.end(), each.edges.begin(), each.edges.end());
      if (each.has_missing) layout.edges.push_back(limits::infinity());
    }
  }
  return layout;
}

}  // namespace twinfold::trees
