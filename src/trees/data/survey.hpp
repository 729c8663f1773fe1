// A first pass over a table, for its size and the kinds of its columns. A sample from the start
// would not do, since the model must not depend on the order of the rows.
#pragma once
#include <cstddef>
#include <vector>

#include "twinfold/cluster/communicator.hpp"
#include "twinfold/core/context.hpp"
#include "twinfold/io/input.hpp"

namespace twinfold::trees {

struct table_survey {
  std::size_t own_rows = 0;
  /// For each column that was asked about: whether more of its cells are words than numbers.
  std::vector<bool> is_text;
};

table_survey survey(const table_input& table, const std::vector<std::size_t>& columns,
                    const context& ctx, communicator& ranks);

}  // namespace twinfold::trees
