// Ranges of entries that are on disk or on several ranks. Each has one rank for its owner, and fits
// a thread's scratch: one that comes out larger is shuffled again, among ranges of its own.
#pragma once
#include <cstdint>
#include <memory>
#include <vector>

#include "engine/sort/range_partitioner.hpp"

namespace twinfold::detail {

/// Which rank gets which ranges.
enum class range_owners {
  in_turn,
  /// The same with fewer for rank 0, which is to write what the others make of theirs.
  in_turn_for_writing,
  /// Each rank one stretch of the order, in which no prefix is cut.
  in_stretches,
};

/// What all ranks know of a range.
struct range_facts {
  std::uint32_t owner = 0;
  bool may_cut_after = false;  ///< Its last prefix may go on in the next.
  set_size size = {};          ///< Before repeats are combined.
};

class shuffled_ranges {
 public:
  /// Consumes `groups`: its entries must not be read again, even through a copy of it.
  shuffled_ranges(group_set groups, const entry_order& order, range_owners owners,
                  const run_scope& scope);

  const std::vector<range_facts>& facts() const { return facts_; }
  /// The entries of one of this rank's ranges, in no order.
  std::vector<std::span<const word>> load(std::size_t range, word_buffer& buffer) const;
  /// False where those are known to have one sort key and no repeats.
  bool needs_sorting(std::size_t range) const;

 private:
  struct leaf {
    std::shared_ptr<const shuffled_entries> among;
    std::size_t index = 0;
    bool is_condensed = false;
  };

  class refiner;

  std::shared_ptr<block_store> store_;
  std::vector<range_facts> facts_;
  std::vector<leaf> leaves_;  // For each range; those of other ranks are empty.
};

}  // namespace twinfold::detail
