// Training sees each value as its bin. A histogram has a cell for each bin of each column.
#pragma once
#include <cstddef>
#include <cstdint>
#include <vector>

#include "trees/portable_math.hpp"

namespace twinfold::trees {

/// Of one feature, beside that of its missing values.
inline constexpr unsigned most_bins = 65'535;
inline constexpr unsigned byte_bins = 256;
/// Rows of bytes are stored in blocks of this many columns.
inline constexpr unsigned block_columns = 32;

/// Of features, columns or cells.
struct index_range {
  std::size_t begin = 0;
  std::size_t end = 0;

  TWINFOLD_HOST_DEVICE std::size_t size() const { return end - begin; }
};

struct feature_bins {
  /// The least value of each bin, or each one's category.
  std::vector<float> edges;
  bool is_categorical = false;
  bool has_missing = false;
  std::size_t categories_left_out = 0;
};

/// A feature as the histograms hold it.
struct binned_column {
  std::uint32_t feature;
  std::uint32_t first_cell;
  std::uint32_t count;  ///< Of the bins of values. Missing values, if any, have the next.
  bool is_categorical;
  bool has_missing;
  std::int8_t direction;  ///< Of its monotone constraint: 1, -1 or 0.

  TWINFOLD_HOST_DEVICE std::uint32_t cells() const { return count + (has_missing ? 1 : 0); }
  /// Where a cut through numbers may lie. One after all values mirrors the one before them, so it
  /// is needed only where a constraint tells left from right.
  TWINFOLD_HOST_DEVICE std::uint32_t cuts() const { return direction != 0 ? cells() : count; }

  /// `found` is the last bin that starts at or below `value`, or 0.
  TWINFOLD_HOST_DEVICE unsigned bin_of(float value, const float* edges, unsigned found) const {
    return (is_categorical ? edges[found] == value : !is_missing(value)) ? found : count;
  }
  /// `edges` are this column's.
  TWINFOLD_HOST_DEVICE unsigned bin_of(float value, const float* edges) const {
    unsigned bin = 0;
    for (unsigned left = count; left > 1; left -= left / 2)
      bin += value >= edges[bin + left / 2] ? left / 2 : 0;
    return bin_of(value, edges, bin);
  }
};

/// The narrow columns come first, whose bins fit a byte; then the wide ones of numbers; and then
/// the wide ones of categories.
struct bin_layout {
  std::vector<binned_column> columns;
  std::vector<float> edges;  ///< By cell; that of missing values is infinite.
  std::size_t first_wide = 0;
  std::size_t first_wide_categorical = 0;

  std::size_t cells() const { return edges.size(); }
  index_range cells_of(index_range some) const {
    const auto start = [&](std::size_t i) {
      return i == columns.size() ? cells() : columns[i].first_cell;
    };
    return {start(some.begin), start(some.end)};
  }
};

/// For each row, the numbers of its cells, ascending. A sparse table has one for each value that is
/// present. On a GPU, a dense table has one for each wide column.
struct listed_cells {
  const std::uint32_t* cells = nullptr;
  const std::int64_t* starts = nullptr;  ///< Only of a sparse table.
  index_range columns = {};

  TWINFOLD_HOST_DEVICE bool is_sparse() const { return starts != nullptr; }
  TWINFOLD_HOST_DEVICE const std::uint32_t* of_row(std::size_t row) const {
    return cells + (is_sparse() ? static_cast<std::size_t>(starts[row]) : row * columns.size());
  }

  /// The first of a row's cells that is of the column at `index`, or of a later one.
  TWINFOLD_HOST_DEVICE const std::uint32_t* find(std::size_t row, std::size_t index,
                                                 std::uint32_t first_cell) const {
    const std::uint32_t* at = of_row(row);
    if (!is_sparse()) return at + (index - columns.begin);
    auto left = static_cast<std::size_t>(of_row(row + 1) - at);
    if (left == 0 || first_cell == 0) return at;
    for (; left > 1; left -= left / 2) at += at[left / 2] < first_cell ? left / 2 : 0;
    return at + (*at < first_cell ? 1 : 0);
  }

  TWINFOLD_HOST_DEVICE unsigned bin(std::size_t row, std::size_t index,
                                    const binned_column& column) const {
    const std::uint32_t* at = find(row, index, column.first_cell);
    return at == of_row(row + 1) ? column.count : smaller(*at - column.first_cell, column.count);
  }
};

}  // namespace twinfold::trees
