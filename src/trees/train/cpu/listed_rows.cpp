#include "trees/train/cpu/listed_rows.hpp"

#include <algorithm>

#include "trees/train/cpu/accumulator.hpp"

namespace twinfold::trees {
namespace {

/// Reads several cells' numbers before it adds to any, as `accumulator` does and for its reason.
void add_to_cells(const std::uint32_t* at, const std::uint32_t* end, sums term, sums* cells,
                  std::size_t first_cell) {
  constexpr std::ptrdiff_t together = 8;
  const auto add = [&, packed = same_bits<packed_sums>(term)](std::uint32_t cell) {
    reinterpret_cast<packed_sums*>(cells)[cell - first_cell] += packed;
  };
  for (; end - at >= together; at += together) {
    std::uint32_t numbers[together];
#pragma GCC unroll 8
    for (std::ptrdiff_t i = 0; i < together; ++i) numbers[i] = at[i];
#pragma GCC unroll 8
    for (const std::uint32_t cell : numbers) add(cell);
  }
  for (; at != end; ++at) add(*at);
}

}  // namespace

sums add_listed_rows(const listed_job& work, const row_lists& lists, std::int32_t node,
                     index_range shards) {
  constexpr std::size_t rows_fetched_ahead = 16;
  const listed_cells listed = work.matrix.listed();
  const index_range columns = work.columns;
  const index_range own = work.matrix.layout().cells_of(columns);
  const bool is_last = columns.end == listed.columns.end;
  std::fill_n(work.cells, own.size(), sums{});
  sums total = {};
  for (std::size_t shard = shards.begin; shard < shards.end; ++shard) {
    const auto [first, offsets] = lists.of(node, shard);
    for (std::size_t i = 0; i < offsets.size(); ++i) {
      const std::size_t later =
          first + offsets[std::min(i + rows_fetched_ahead, offsets.size() - 1)];
      __builtin_prefetch(listed.of_row(later));
      __builtin_prefetch(work.gradients + later);

      const std::size_t row = first + offsets[i];
      const sums term = work.scale.fix({work.gradients[row].g, work.gradients[row].h});
      if (term.is_zero()) continue;
      total = total + term;
      add_to_cells(listed.find(row, columns.begin, static_cast<std::uint32_t>(own.begin)),
                   is_last ? listed.of_row(row + 1)
                           : listed.find(row, columns.end, static_cast<std::uint32_t>(own.end)),
                   term, work.cells, own.begin);
    }
  }
  return total;
}

}  // namespace twinfold::trees
