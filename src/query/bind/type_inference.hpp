// Whether a column of text holds numbers, dates or just text. A run starts with a guess from the
// first rows, and samples all rows to check it.
#pragma once
#include <vector>

#include "query/bind/conditions.hpp"
#include "query/expr/content_sample.hpp"

namespace twinfold::detail {

/// `other_dates` are those that need a format, and have none.
enum class column_content { nothing, numbers, dates, other_dates, text };

struct inferred_type {
  column_content holds = column_content::nothing;
  bool has_padded_numbers = false;
  std::size_t longest_cell = 0;
};

/// `symbol` is the one that numbers were declared to have. Text wins only with more than `margin`
/// times the votes of the runner-up.
inferred_type infer_type(const content_sample& sample, const cell_rules& rules,
                         std::string_view symbol, std::size_t margin = 1);

/// From the first rows that pass `filter`, whose columns `columns` has requested.
std::vector<inferred_type> guess_types(column_finder columns,
                                       const std::vector<std::size_t>& positions,
                                       const row_filter& filter);

}  // namespace twinfold::detail
