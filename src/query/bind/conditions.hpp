// Reads the text of `--where`.
#pragma once
#include <string>
#include <vector>

#include "query/bind/columns.hpp"
#include "query/map/row_filter.hpp"

namespace twinfold::detail {

/// Owns what a `row_filter` views.
class filter_plan {
 public:
  /// Throws usage_error for a text that is no condition, and input_error for an unknown column.
  filter_plan(const std::vector<std::string>& texts, column_finder& columns,
              std::string_view date_format);

  /// The filter for rows of the columns `selected`, to which it adds its own. It lasts until the
  /// next call.
  row_filter placed_in(selection& selected);

 private:
  void add(std::string_view text, column_finder& columns, std::string_view date_format);

  std::vector<condition> conditions_;
  std::vector<std::size_t> positions_;  // Each condition's column.
  std::vector<literal> literals_;
  std::string texts_;
};

}  // namespace twinfold::detail
