// Ranges of entries that stay where they are, in this process's memory: only addresses are sorted.
#pragma once
#include <cstdint>
#include <vector>

#include "engine/group_set.hpp"
#include "engine/sort/range_cuts.hpp"
#include "engine/sort/splitters.hpp"

namespace twinfold::detail {

class placed_ranges {
 public:
  placed_ranges(const group_set& groups, const splitters& bounds, thread_pool& threads);

  set_size size_of(std::size_t range) const;
  void list(std::size_t range, std::vector<const word*>& entries) const;

 private:
  /// The entries of one share of the blocks, by range.
  struct share {
    std::vector<const word*> entries;
    std::vector<std::uint32_t> range_starts;
    std::vector<std::size_t> range_words;
  };

  static share place_in_ranges(block_share blocks, entry_format format, const splitters& bounds,
                               std::vector<word>& placed);

  std::vector<share> shares_;
};

}  // namespace twinfold::detail
