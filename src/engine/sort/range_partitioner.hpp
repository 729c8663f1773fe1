// Moves entries to where their ranges are kept: this rank's memory or disk, or another rank.
//
// A thread takes a *slab* of entries and sorts it by range, with the ranges of each rank together.
// It is kept or sent as it is, so all writes and messages are long, and a range is a piece of each
// slab. With ranks, one round of slabs travels while the threads sort the next.
#pragma once
#include <cstdint>
#include <vector>

#include "engine/group_set.hpp"
#include "engine/sort/range_cuts.hpp"
#include "engine/sort/splitters.hpp"

namespace twinfold::detail {

/// The ranges of one rank, which are numbered from 0 here.
struct shuffled_entries {
  struct part {
    stored_block block;
    std::vector<std::uint32_t> starts;  ///< Of each range, and then the end.
  };

  std::vector<part> parts;
  std::vector<set_size> sizes;

  std::vector<stored_block> blocks_of(std::size_t range) const;
};

/// Keeps its buffers from one call to the next.
class range_partitioner {
 public:
  range_partitioner(const run_scope& scope, block_store& store);

  std::size_t slab_words() const { return slab_words_; }

  /// `owners` has the rank of each range. With ranks, it consumes the entries of `groups`: the
  /// pages under those that have been sent are given back, to make room for those received.
  shuffled_entries shuffle(group_set groups, const splitters& bounds,
                           const std::vector<std::uint32_t>& owners);

 private:
  struct sorted_slab {
    word_buffer buffer;
    std::span<const word> words;
    /// For each range, in the order of their owners.
    struct count {
      std::uint32_t entries;
      std::uint32_t words;
    };
    std::vector<count> counts;
  };

  struct alignas(64) workspace {
    word_buffer loaded;
    std::vector<std::uint32_t> places;  // Of each entry's range among the counts.
    sorted_slab slabs[2];
  };

  class pass;

  run_scope scope_;
  block_store& store_;
  std::size_t slab_words_;
  std::vector<workspace> workspaces_;
  word_buffer received_;
};

}  // namespace twinfold::detail
