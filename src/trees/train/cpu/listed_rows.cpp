#include "trees/train/cpu/listed_rows.hpp"

#include <algorithm>

namespace twinfold::trees {

sums add_listed_rows(const listed_job& work, const row_lists& lists, std::int32_t node,
                     index_range shards) {
  constexpr std::size_t rows_fetched_ahead = 8;
  const listed_cells listed = work.matrix.listed();
  const index_range own = work.matrix.layout().cells_of(work.columns);
  std::fill_n(work.cells, own.size(), sums{});
  sums total = {};
  for (std::size_t shard = shards.begin; shard < shards.end; ++shard) {
    const auto [first, offsets] = lists.of(node, shard);
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      const std::size_t later = first + offsets[std::min(i + rows_fetched_ahead, offsets.size() - 1)];
      __builtin_prefetch(listed.of_row(later));
      __builtin_prefetch(work.gradients + later);
      const std::size_t row = first + offsets[i];
      const sums term = work.scale.fix({work.gradients[row].g, work.gradients[row].h});
      if (term.is_zero()) continue;
      total = total + term;
      const std::uint32_t* end = listed.of_row(row + 1);
      for (const std::uint32_t* at =
               listed.find(row, work.columns.begin, static_cast<std::uint32_t>(own.begin));
           at != end && *at < own.end; ++at)
        work.cells[*at - own.begin] = work.cells[*at - own.begin] + term;
    }
  }
  return total;
}

}  // namespace twinfold::trees
