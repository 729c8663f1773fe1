// `--sort`, `--limit` and `--top`.
#pragma once
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "columns/output_column.hpp"

namespace twinfold::detail {

struct sort_column {
  std::size_t column = 0;  ///< Of the output.
  bool descending = false;
};

struct row_order {
  std::vector<sort_column> columns;
  std::optional<std::uint64_t> limit;

  bool is_usual() const { return columns.empty() && !limit; }
};

/// `top` is a limit on the descending order of the column `ranked`. Throws usage_error.
row_order resolve_order(const std::vector<std::string>& sort, std::optional<std::uint64_t> limit,
                        std::optional<std::uint64_t> top, std::size_t ranked,
                        const std::vector<output_column>& columns);

}  // namespace twinfold::detail
