// Ranges of entries that stay where they are, in this process's memory: only addresses are sorted.
#pragma once
#include <cstdint>
#include <vector>

#include "engine/group_set.hpp"
#include "engine/sort/splitters.hpp"

namespace twinfold::detail {

class placed_ranges {
 public:
  /// With `may_move_entries`, those of one size may trade places in their blocks, so that a range's
  /// lie in short runs. That pays where entries are many and short, and sorting is all the work.
  placed_ranges(const group_set& groups, const splitters& bounds, bool may_move_entries,
                thread_pool& threads);

  std::size_t entries_in(std::size_t range) const;
  void list(std::size_t range, std::vector<const word*>& entries) const;

 private:
  /// The entries of one share of the blocks, by range.
  struct share {
    std::vector<const word*> entries;
    std::vector<std::uint32_t> range_starts;
  };

  static share place_in_ranges(block_share blocks, entry_format format, const splitters& bounds,
                               std::vector<word>& placed);

  std::vector<share> shares_;
};

}  // namespace twinfold::detail
