#pragma once
#include <cstdint>
#include <functional>
#include <vector>

#include "formats/column_source.hpp"

namespace twinfold::detail {

/// Tells the reader which rows a job will pass over, so that it learns no column's style from them,
/// and need not decode them.
struct sample_filter {
  /// For each column of the job's batches, whether `may_want` looks at it.
  std::vector<bool> tests_column;
  std::function<bool(const column_view* columns, std::size_t row)> may_want;
  std::function<bool(std::size_t column, const column_bounds& bounds)> may_pass;
};

}  // namespace twinfold::detail
