// Samples the entries of all ranks, for sort keys that cut their order into even ranges.
#pragma once
#include <string>
#include <vector>

#include "engine/group_set.hpp"
#include "engine/sort/entry_order.hpp"

namespace twinfold::detail {

/// How many entries there are, and their words.
struct set_size {
  std::size_t entries = 0;
  std::size_t words = 0;

  /// The scratch that it takes to load, sort and format them.
  std::size_t bytes_to_sort() const { return 4 * words * sizeof(word) + 64 * entries; }
  /// The ranges that it takes for a thread's `scratch` to hold nearly any.
  std::size_t ranges_for(std::size_t scratch) const { return 2 * bytes_to_sort() / scratch + 1; }
  /// Those that it takes for a core's cache.
  std::size_t ranges_for_cache() const;
};

struct range_cuts {
  /// In order, and each with a sampled key on either side. So there are none where all are equal.
  std::vector<std::string> keys;
  std::vector<bool> is_inside_prefix;
};

/// Up to `ranges` - 1 cuts. `total` is the size of all ranks' `groups`.
range_cuts choose_cuts(const group_set& groups, const entry_order& order, set_size total,
                       std::size_t ranges, const run_scope& scope);

/// For where a sample has found none: one cut, unless all of this rank's sort keys are equal.
range_cuts find_any_cut(const group_set& groups, const entry_order& order);

}  // namespace twinfold::detail
