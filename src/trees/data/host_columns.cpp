#include "trees/data/host_columns.hpp"

#include <hwy/contrib/sort/vqsort.h>

#include <algorithm>

namespace twinfold::trees {

host_columns::host_columns(workers threads, std::vector<std::span<std::uint32_t>> columns,
                           large_array<std::uint32_t> owned)
    : threads_(threads), columns_(std::move(columns)), owned_(std::move(owned)) {
  const std::vector<hwy::Sorter> sorters(threads_.size());
  threads_.for_each(columns_.size(), [&](std::size_t i, std::size_t worker_index) {
    sorters[worker_index](columns_[i].data(), columns_[i].size(), hwy::SortAscending());
  });
}

std::vector<std::uint32_t> host_columns::summarise(summary_layout layout) {
  std::vector<std::uint32_t> summaries(columns_.size() * layout.size());
  threads_.for_each(columns_.size(), [&](std::size_t i, std::size_t) {
    column(i).summarise(layout, &summaries[i * layout.size()], 0, 1);
  });
  return summaries;
}

std::vector<std::int64_t> host_columns::count_up_to(std::span<const probe> probes) {
  std::vector<std::int64_t> counts(probes.size());
  std::ranges::transform(probes, counts.begin(), [&](const probe& asked) {
    return column(asked.column).count_up_to(asked.limit, asked.least, asked.most);
  });
  return counts;
}

}  // namespace twinfold::trees
