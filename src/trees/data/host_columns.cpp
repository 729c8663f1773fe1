#include "trees/data/host_columns.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

namespace twinfold::trees {
namespace {

/// `totals` has a zero and then room for each key, where the pairs are sorted meanwhile.
void sort_with_weights(const hwy::Sorter& sorter, host_columns::column_keys column,
                       std::uint64_t* totals) {
  const auto [keys, weights] = column;
  std::uint64_t* pairs = totals + 1;
  for (std::size_t i = 0; i < keys.size(); ++i)
    pairs[i] = std::uint64_t{keys[i]} << 32 | weights[i];
  sorter(pairs, keys.size(), hwy::SortAscending());
  for (std::size_t i = 0; i < keys.size(); ++i) {
    keys[i] = static_cast<std::uint32_t>(pairs[i] >> 32);
    totals[i + 1] = totals[i] + (pairs[i] & UINT32_MAX);
  }
}

}  // namespace

host_columns::host_columns(workers threads, std::span<const column_keys> columns,
                           large_array<std::uint32_t> owned)
    : threads_(threads), columns_(columns.size()), owned_(std::move(owned)) {
  std::vector<std::size_t> starts = {0};
  for (const auto& [keys, weights] : columns)
    starts.push_back(starts.back() + (weights != nullptr ? keys.size() + 1 : 0));
  weights_before_ = large_array<std::uint64_t>(starts.back());
  const std::vector<hwy::Sorter> sorters(threads_.size());
  threads_.for_each(columns.size(), [&](std::size_t i, std::size_t worker_index) {
    const auto [keys, weights] = columns[i];
    std::uint64_t* totals = weights != nullptr ? weights_before_.data() + starts[i] : nullptr;
    if (totals != nullptr)
      sort_with_weights(sorters[worker_index], columns[i], totals);
    else
      sorters[worker_index](keys.data(), keys.size(), hwy::SortAscending());
    columns_[i] = {keys.data(), keys.size(), totals};
  });
}

std::vector<std::uint32_t> host_columns::summarise(summary_layout layout) {
  std::vector<std::uint32_t> summaries(columns_.size() * layout.size());
  threads_.for_each(columns_.size(), [&](std::size_t i, std::size_t) {
    columns_[i].summarise(layout, &summaries[i * layout.size()], 0, 1);
  });
  return summaries;
}

std::vector<std::int64_t> host_columns::count_up_to(std::span<const probe> probes) {
  std::vector<std::int64_t> counts(probes.size());
  std::ranges::transform(probes, counts.begin(), [&](const probe& asked) {
    return columns_[asked.column].count_up_to(asked);
  });
  return counts;
}

}  // namespace twinfold::trees
