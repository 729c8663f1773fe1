// Reads the text of `--where`.
#pragma once
#include <string>
#include <vector>

#include "query/bind/columns.hpp"
#include "query/expr/row_filter.hpp"

namespace twinfold::detail {

/// Tells the reader which column `condition` is about.
void add_tested_column(std::string_view condition, table_hints& hints);

/// Which of `names` a condition is about, if any.
std::optional<std::size_t> column_tested_by(std::string_view condition, const column_index& names);

/// Owns what a `row_filter` views.
class filter_plan {
 public:
  /// Requests its column. Throws usage_error for a text that is no condition, and input_error for
  /// an unknown column.
  void add(std::string_view text, column_finder& columns, const cell_rules& rules);
  void drop_missing(std::uint32_t column);

  row_filter with(const cell_rules& rules) const { return {conditions_, literals_, texts_, rules}; }

 private:
  std::vector<condition> conditions_;
  std::vector<literal> literals_;
  std::string texts_;
};

}  // namespace twinfold::detail
