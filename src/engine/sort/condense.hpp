#pragma once
#include <vector>

#include "engine/group_set.hpp"
#include "engine/sort/entry_order.hpp"

namespace twinfold::detail {

struct condensed_entries {
  std::vector<word> words = {};
  std::size_t count = 0;
};

/// What is left of entries with one sort key, which no cut can part, once their repeats are
/// combined and the needless ones dropped. Throws where that is still over half of the limit.
condensed_entries condense(const group_set& groups, const entry_order& order,
                           const memory_budget& budget);

}  // namespace twinfold::detail
