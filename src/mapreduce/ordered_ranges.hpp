// The ordering stage. Sampled keys split the groups into ranges that fit a core's cache; each range
// is then sorted by itself, and can be formatted while its entries are still in that cache.
#pragma once
#include <cstdint>
#include <vector>

#include "core/threads.hpp"
#include "mapreduce/range_sorter.hpp"
#include "mapreduce/splitters.hpp"
#include "twinfold/mapreduce/detail/engine.hpp"

namespace twinfold::detail {

/// `groups.blocks` in shares of about the same size: a few for each thread, or one for few groups.
std::vector<std::span<const std::span<const word>>> share_out(const group_set& groups,
                                                              const thread_pool& threads);

struct range_options {
  /// The size of a sort key's first part, which must not be the start of a different one. Keys with
  /// one such prefix share a range, unless there are more of them than a range should have.
  std::function<std::size_t(std::string_view key)> prefix_of = {};
  /// Entries of one size may trade places in their blocks, so that a range's lie in short runs.
  /// That pays where entries are many and short, and sorting them is all the work.
  bool may_move_entries = false;
};

class ordered_ranges {
 public:
  struct alignas(64) workspace {
    range_sorter sorter;
    std::vector<const word*> entries;
  };

  /// Keeps the addresses of the entries, so their memory must stay.
  ordered_ranges(const group_set& groups, sort_key_writer write_key, thread_pool& threads,
                 const range_options& options = {});

  std::size_t size() const { return range_count_; }
  /// Before repeats are combined.
  std::size_t entries_in(std::size_t range) const;
  /// Whether the range's last prefix may go on in the next.
  bool may_cut_after(std::size_t range) const { return range < cuts_.size() && cuts_[range]; }

  /// Copies of one range in order, valid until `space` is used again. Equal sort keys share a
  /// range.
  std::span<const word* const> sorted(std::size_t range, workspace& space) const;

 private:
  /// The entries of one share of the blocks, by range.
  struct share {
    std::vector<const word*> entries;
    std::vector<std::uint32_t> range_starts;
  };

  share place_in_ranges(std::span<const std::span<const word>> blocks, const splitters& bounds,
                        std::vector<word>& placed) const;

  group_set groups_;
  sort_key_writer write_key_;
  std::size_t range_count_ = 1;
  std::vector<bool> cuts_;
  std::vector<share> shares_;
};

}  // namespace twinfold::detail
