// Whether a column of text holds numbers, dates or just text. A run starts with a guess from the
// first rows, and samples all rows to check it.
#pragma once
#include <vector>

#include "query/bind/columns.hpp"
#include "query/expr/content_sample.hpp"
#include "query/expr/row_filter.hpp"

namespace twinfold::detail {

/// `other_dates` are those that need a format, and have none.
enum class column_content { nothing, numbers, dates, other_dates, clocks, text };

struct inferred_type {
  column_content holds = column_content::nothing;
  bool has_padded_numbers = false;
  std::size_t longest_cell = 0;
  bool has_times = false;  ///< Among its dates.
  bool has_text = false;   ///< Some cell is not of the kind that it holds.
};

/// What columns of text are known to hold, by their positions in the input.
using type_guesses = std::map<std::size_t, inferred_type>;

/// `symbol` is the one that numbers were declared to have. Text wins only with more than `margin`
/// times the votes of the runner-up.
inferred_type infer_type(const content_sample& sample, const cell_rules& rules,
                         std::string_view symbol, std::size_t margin = 1);

/// From the first rows that pass `filter`, whose columns `columns` has requested.
std::vector<inferred_type> guess_types(column_finder columns,
                                       const std::vector<std::size_t>& positions,
                                       const row_filter& filter);

}  // namespace twinfold::detail
