#include "trees/data/global_quantiles.hpp"

#include <cstdlib>

namespace twinfold::trees {

void find_quantiles(std::span<quantile_search> searches, sorted_columns& columns,
                    communicator& ranks) {
  std::vector<quantile_search*> open;
  std::vector<probe> probes;
  for (quantile_search& each : searches) {
    if (each.low >= each.high) continue;
    open.push_back(&each);
    probes.push_back({each.column, 0});
  }
  while (!open.empty()) {
    for (std::size_t i = 0; i < open.size(); ++i)
      probes[i].limit = static_cast<std::uint32_t>((open[i]->low + open[i]->high) / 2);
    const std::vector<std::int64_t> own_counts = columns.count_up_to(probes);
    std::vector<std::int64_t> counts = own_counts;
    ranks.reduce(counts, communicator::operation::sum);
    std::size_t kept = 0;
    for (std::size_t i = 0; i < open.size(); ++i) {
      quantile_search& search = *open[i];
      probe& asked = probes[i];
      if (std::abs(counts[i] - search.count) < search.tolerance) {
        search.low = search.high = asked.limit;
      } else if (counts[i] >= search.count) {
        search.high = asked.limit;
        asked.most = static_cast<std::uint32_t>(own_counts[i]);
      } else {
        search.low = std::int64_t{asked.limit} + 1;
        asked.least = static_cast<std::uint32_t>(own_counts[i]);
      }
      if (search.low == search.high) continue;
      open[kept] = &search;
      probes[kept++] = asked;
    }
    open.resize(kept);
    probes.resize(kept);
  }
}

std::vector<std::int64_t> count_on_all_ranks(std::span<const probe> probes, sorted_columns& columns,
                                             communicator& ranks) {
  std::vector<std::int64_t> counts = columns.count_up_to(probes);
  ranks.reduce(counts, communicator::operation::sum);
  return counts;
}

}  // namespace twinfold::trees
