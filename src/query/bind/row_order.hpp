// `--sort`, `--limit`, `--top`, `--offset` and `--per`.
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
  std::uint64_t offset = 0;
  /// So many of the first `columns` are keys, for each of whose values the rows are counted apart.
  std::size_t per = 0;

  bool is_usual() const { return columns.empty() && !limit && offset == 0; }
};

struct asked_order {
  std::vector<std::string> sort;
  std::optional<std::uint64_t> limit;
  std::optional<std::uint64_t> top;
  std::uint64_t offset = 0;
  std::vector<std::string> per = {};
};

/// `top` is a limit on the descending order of the column `ranked`. Throws usage_error.
row_order resolve_order(const asked_order& asked, std::size_t ranked,
                        const std::vector<output_column>& columns);

}  // namespace twinfold::detail
