// The ordering stage. Sampled keys split the groups into ranges that fit a core's cache; each range
// is then sorted by itself, and can be formatted while its entries are still in that cache.
#pragma once
#include <cstdint>
#include <vector>

#include "core/threads.hpp"
#include "mapreduce/range_sorter.hpp"
#include "twinfold/mapreduce/detail/engine.hpp"

namespace twinfold::detail {

/// `groups.blocks` in shares of about the same size: a few for each thread, or one for few groups.
std::vector<std::span<const std::span<const word>>> share_out(const group_set& groups,
                                                              const thread_pool& threads);

class ordered_ranges {
 public:
  struct alignas(64) workspace {
    range_sorter sorter;
    std::vector<const word*> entries;
  };

  /// Keeps the addresses of the entries, so their memory must stay.
  ordered_ranges(const group_set& groups, sort_key_writer write_key, thread_pool& threads);

  std::size_t size() const { return range_count_; }

  /// Copies of one range in order, valid until `space` is used again. Equal sort keys share a
  /// range.
  std::span<const word* const> sorted(std::size_t range, workspace& space) const;

 private:
  /// The entries of one share of the blocks, by range.
  struct share {
    std::vector<const word*> entries;
    std::vector<std::size_t> range_starts;
  };

  group_set groups_;
  sort_key_writer write_key_;
  std::size_t range_count_ = 1;
  std::vector<share> shares_;
};

}  // namespace twinfold::detail
