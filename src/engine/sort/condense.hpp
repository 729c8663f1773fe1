#pragma once
#include <vector>

#include "engine/group_set.hpp"
#include "engine/sort/entry_order.hpp"

namespace twinfold::detail {

struct condensed_entries {
  std::vector<word> words = {};
  std::size_t count = 0;
};

/// What is left of entries with one sort key, which no cut can part: what the order makes of them,
/// or else the same with their repeats combined. Throws where that is over half of the limit.
condensed_entries condense(const group_set& groups, const entry_order& order,
                           const run_scope& scope);

}  // namespace twinfold::detail
