// The types of a result's columns, which follow from the query and never from the values.
#pragma once
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "columns/output_column.hpp"
#include "formats/arrow/table.hpp"

namespace twinfold::arrow {

struct result_options {
  bool is_exact = false;
  /// For keys that are text, by their names in the result.
  std::vector<std::pair<std::string, column_type>> key_types = {};
};

struct result_column {
  field made;
  bool is_converted = false;  ///< By `key_types`, after it was grouped as text.
  std::shared_ptr<const detail::categories> dictionary = {};
  /// False for numbers that came from floats, whose large values nobody takes for exact.
  bool has_exact_input = true;
  bool has_totals = false;  ///< As in `output_column`.
};

/// `round` is the query's. Throws usage_error for a wrong key type.
std::vector<result_column> result_columns(std::span<const detail::output_column> columns,
                                          std::optional<unsigned> round,
                                          const result_options& options);

}  // namespace twinfold::arrow
