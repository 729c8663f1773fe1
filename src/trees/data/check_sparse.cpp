#include "trees/data/check_sparse.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "twinfold/core/error.hpp"

namespace twinfold::trees {

void check_structure(const sparse_matrix_view& cells) {
  const std::span<const std::int64_t> starts = cells.starts;
  if (cells.columns.size() != cells.values.size() || !std::ranges::is_sorted(starts) ||
      (starts.empty() ? !cells.values.empty()
                      : starts.front() != 0 || starts.back() != std::ssize(cells.values)))
    throw usage_error("the arrays of a sparse matrix do not fit each other",
                      "Give a column for each value, and starts that rise from 0 to their count.");
  for (std::size_t row = 0; row < cells.rows(); ++row)
    for (std::int64_t at = starts[row], last = -1; at < starts[row + 1]; ++at) {
      const std::int32_t column = cells.columns[at];
      if (column <= std::exchange(last, column) || std::cmp_greater_equal(column, cells.width))
        throw usage_error(
            fmt::format("the sparse row at index {} has the column {} out of place", row, column),
            fmt::format("List each row's columns once, ascending, and below {}.", cells.width));
    }
}

}  // namespace twinfold::trees
