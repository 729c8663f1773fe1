// `--sort`, `--limit` and `--top`.
#pragma once
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "core/byte_buffer.hpp"
#include "formats/table_writer.hpp"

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

/// Adds a column to a sort key. `append_value` adds its ascending form, and returns false for a
/// missing value, which comes last in either direction.
void append_sort_column(byte_buffer& key, sort_column sorted, auto&& append_value) {
  const std::size_t start = key.size();
  key.push_back(0);
  if (!append_value()) key.data()[start] = 1;
  if (sorted.descending)
    for (char& byte : std::span(key.data() + start + 1, key.data() + key.size()))
      byte = static_cast<char>(~byte);
}

}  // namespace twinfold::detail
