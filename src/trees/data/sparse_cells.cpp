#include "trees/data/sparse_cells.hpp"

#include <algorithm>
#include <numeric>

#include "trees/data/host_columns.hpp"

namespace twinfold::trees {

sparse_columns::sparse_columns(workers threads, const sparse_matrix_view& cells)
    : threads_(threads), starts_(cells.width + 1), keys_(cells.values.size()) {
  for (const std::int32_t column : cells.columns) ++starts_[column + std::size_t{1}];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::size_t> next = starts_;
  for (std::size_t at = 0; at < cells.values.size(); ++at)
    keys_.data()[next[cells.columns[at]]++] = key_of(cells.values[at]);
}

std::unique_ptr<sorted_columns> sparse_columns::sort(index_range features) {
  std::vector<std::span<std::uint32_t>> columns;
  for (std::size_t i = features.begin; i < features.end; ++i)
    columns.emplace_back(keys_.data() + starts_[i], keys_.data() + starts_[i + 1]);
  return std::make_unique<host_columns>(threads_, std::move(columns));
}

large_array<std::uint32_t> list_cells(const workers& threads, const sparse_matrix_view& cells,
                                      const bin_layout& layout) {
  std::vector<binned_column> by_feature = layout.columns;
  const bool is_in_order = std::ranges::is_sorted(by_feature, {}, &binned_column::feature);
  std::ranges::sort(by_feature, {}, &binned_column::feature);
  large_array<std::uint32_t> listed(cells.values.size());
  std::uint32_t* out = listed.data();
  threads.for_ranges(cells.rows(), [&](std::size_t row, std::size_t end) {
    for (; row < end; ++row) {
      for (std::int64_t at = cells.starts[row]; at < cells.starts[row + 1]; ++at) {
        const binned_column& column = by_feature[cells.columns[at]];
        out[at] =
            column.first_cell + column.bin_of(cells.values[at], &layout.edges[column.first_cell]);
      }
      if (!is_in_order) std::sort(out + cells.starts[row], out + cells.starts[row + 1]);
    }
  });
  return listed;
}

}  // namespace twinfold::trees
