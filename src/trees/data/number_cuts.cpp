#include "trees/data/number_cuts.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>

namespace twinfold::trees {
namespace {

float value_after(std::uint32_t key) {
  return std::nextafter(value_of(key), std::numeric_limits<float>::max());
}

}  // namespace

number_cuts::number_cuts(std::uint32_t column, std::int64_t present, std::uint32_t least_key,
                         std::span<const std::int64_t> quantiles, std::size_t bins)
    : column_(column),
      present_(present),
      least_key_(least_key),
      quantiles_(quantiles),
      bins_(bins) {
  for (std::size_t part = 1; part < bins; ++part)
    cuts_.push_back(static_cast<std::uint32_t>(quantiles[part * quantiles.size() / bins - 1]));
}

std::vector<std::uint32_t> number_cuts::repeated_cuts() const {
  std::vector<std::uint32_t> repeated;
  for (std::uint32_t last = least_key_; const std::uint32_t key : cuts_)
    if (std::exchange(last, key) == key && (repeated.empty() || repeated.back() != key) &&
        !std::ranges::binary_search(frequent_, key, {}, &frequent_value::key))
      repeated.push_back(key);
  return repeated;
}

/// The commonest first, while that leaves some bins for the other values.
bool number_cuts::add_frequent(std::vector<frequent_value> found) {
  std::ranges::stable_sort(found, {},
                           [](const frequent_value& each) { return each.below - each.up_to; });
  const std::size_t before = frequent_.size();
  for (const frequent_value& each : found) {
    const auto place = frequent_.insert(
        std::ranges::lower_bound(frequent_, each.key, {}, &frequent_value::key), each);
    const std::size_t room = bins_ - bins_ / 8;
    if (2 * frequent_.size() < room || edges_of_frequent().size() < room) continue;
    frequent_.erase(place);
    break;
  }
  return frequent_.size() != before;
}

std::vector<float> number_cuts::edges_of_frequent() const {
  std::vector<float> edges;
  for (std::size_t i = 0; i < frequent_.size(); ++i) {
    const auto [key, below, up_to] = frequent_[i];
    if (below != 0) edges.push_back(value_of(key));
    if (up_to != (i + 1 < frequent_.size() ? frequent_[i + 1].below : present_))
      edges.push_back(value_after(key));
  }
  return edges;
}

void number_cuts::add_searches(std::vector<quantile_search>& searches) const {
  const std::int64_t parts = static_cast<std::int64_t>(bins_) - std::ssize(edges_of_frequent());
  std::int64_t others = present_;
  for (const frequent_value& each : frequent_) others -= each.up_to - each.below;
  auto next = frequent_.begin();
  unsigned step = 0;
  for (std::int64_t part = 1, passed = 0; part < parts; ++part) {
    const std::int64_t among_others = (others * part + parts - 1) / parts;
    for (; next != frequent_.end() && among_others + passed > next->below; ++next)
      passed += next->up_to - next->below;
    const std::int64_t count = among_others + passed;
    while (std::cmp_less(
        quantile_count(step, quantiles_.size(), static_cast<std::size_t>(present_)), count))
      ++step;
    quantile_search search{column_, count, step == 0 ? least_key_ : quantiles_[step - 1],
                           quantiles_[step], others / parts / 8};
    if (next != frequent_.begin())
      search.low = std::max<std::int64_t>(search.low, next[-1].key + 1);
    if (next != frequent_.end()) search.high = std::min<std::int64_t>(search.high, next->key - 1);
    searches.push_back(search);
  }
}

void number_cuts::refine(std::span<number_cuts> all, sorted_columns& columns, communicator& ranks) {
  constexpr int most_rounds = 5;
  std::vector<number_cuts*> changed(all.size());
  std::ranges::transform(all, changed.begin(), [](number_cuts& each) { return &each; });
  for (int round = 0; round < most_rounds; ++round) {
    std::vector<probe> probes;
    for (const number_cuts* each : changed)
      for (const std::uint32_t key : each->repeated_cuts())
        probes.insert(probes.end(), {{each->column_, key - 1}, {each->column_, key}});
    if (probes.empty()) return;
    const std::vector<std::int64_t> counts = count_on_all_ranks(probes, columns, ranks);

    std::vector<quantile_search> searches;
    std::size_t next = 0;
    for (number_cuts* each : std::exchange(changed, {})) {
      std::vector<frequent_value> found;
      for (; next < probes.size() && probes[next].column == each->column_; next += 2)
        found.push_back({probes[next + 1].limit, counts[next], counts[next + 1]});
      if (!each->add_frequent(std::move(found))) continue;
      each->add_searches(searches);
      changed.push_back(each);
    }
    find_quantiles(searches, columns, ranks);
    for (auto search = searches.begin(); number_cuts * each : changed)
      for (each->cuts_.clear(); search != searches.end() && search->column == each->column_;
           ++search)
        each->cuts_.push_back(static_cast<std::uint32_t>(search->low));
  }
}

std::vector<float> number_cuts::edges() const {
  std::vector<float> edges = edges_of_frequent();
  edges.push_back(std::numeric_limits<float>::lowest());
  // A cut that still repeats the one before ends that value's bin.
  for (std::uint32_t last = least_key_; const std::uint32_t key : cuts_)
    edges.push_back(std::exchange(last, key) == key ? value_after(key) : value_of(key));
  std::ranges::sort(edges);
  edges.erase(std::ranges::unique(edges).begin(), edges.end());
  return edges;
}

}  // namespace twinfold::trees
