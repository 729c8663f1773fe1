// Whether a column holds numbers, dates or text, judged from the start of the input.
#pragma once
#include <vector>

#include "query/bind/conditions.hpp"

namespace twinfold::detail {

struct column_survey {
  /// `other_dates` are those that need a format, and have none.
  enum class content { nothing, numbers, dates, other_dates, text };

  content holds = content::nothing;
  /// A number like 007 or +49 is more of a name.
  bool has_padded_numbers = false;
  std::size_t longest_cell = 0;
};

/// Looks at the rows that pass `filter`. `rules` need not have `text_columns`.
std::vector<column_survey> survey_columns(const table_input& table,
                                          const std::vector<std::size_t>& positions,
                                          filter_plan& filter, cell_rules rules);

}  // namespace twinfold::detail
