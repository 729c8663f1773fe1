#include "trees/data/sparse_cells.hpp"

#include <algorithm>
#include <numeric>

#include "trees/data/host_columns.hpp"

namespace twinfold::trees {

sparse_columns::sparse_columns(workers threads, const sparse_matrix_view& cells,
                               std::span<const std::uint32_t> weights)
    : threads_(threads),
      starts_(cells.width + 1),
      keys_(cells.values.size()),
      weights_(weights.empty() ? 0 : cells.values.size()) {
  for (const std::int32_t column : cells.columns) ++starts_[column + std::size_t{1}];
  std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
  std::vector<std::size_t> next = starts_;
  for (std::size_t row = 0; row < cells.rows(); ++row)
    for (std::int64_t at = cells.starts[row]; at < cells.starts[row + 1]; ++at) {
      const std::size_t place = next[cells.columns[at]]++;
      keys_.data()[place] = key_of(cells.values[at]);
      if (!weights.empty()) weights_[place] = weights[row];
    }
}

std::unique_ptr<sorted_columns> sparse_columns::sort(index_range features) {
  std::vector<host_columns::column_keys> columns;
  for (std::size_t i = features.begin; i < features.end; ++i)
    columns.push_back({{keys_.data() + starts_[i], keys_.data() + starts_[i + 1]},
                       weights_.empty() ? nullptr : weights_.data() + starts_[i]});
  return std::make_unique<host_columns>(threads_, columns);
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
