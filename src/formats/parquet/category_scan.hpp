#pragma once
#include "columns/categories.hpp"

namespace twinfold::parquet {

class table;

/// Adds all values that a column's dictionaries hold, in their order, and those of its plain pages.
/// Throws input_error, as where the files disagree on the order of an ordered column's.
void add_categories(table& files, std::size_t column, detail::categories& all);

}  // namespace twinfold::parquet
