#pragma once
#include <cstddef>
#include <cstdint>
#include <span>

namespace twinfold::trees {

/// Compressed sparse rows (CSR), always on the host. An absent cell is missing, and so is NaN.
struct sparse_matrix_view {
  /// Row r has the cells from `starts[r]` to `starts[r + 1]`. The first is 0.
  std::span<const std::int64_t> starts;
  /// Ascending within each row, with none repeated.
  std::span<const std::int32_t> columns;
  std::span<const float> values;
  std::size_t width = 0;

  std::size_t rows() const { return starts.empty() ? 0 : starts.size() - 1; }
};

}  // namespace twinfold::trees
