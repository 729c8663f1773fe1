// One worker's first stop for pairs, with no lock. Its cells hold whole entries, so a look-up
// costs one cache miss at most, where a table of slots costs two. It need not hold every key: hot
// keys come early and keep their cells, and a pair that finds no room goes on to the partitions.
// It grows while that pays, so it stays small both for few keys and for keys that never repeat.
#pragma once
#include <span>

#include "engine/aggregate/partitions.hpp"

namespace twinfold::cpu {

class preaggregation_table {
 public:
  preaggregation_table(const detail::combiner& with, detail::partitions::inlet& onward,
                       detail::memory_pool& pool);

  /// The most that `add` takes at once, unless it is a single entry.
  std::size_t buffer_words() const;

  /// Combines the entries of `pairs` or passes them on, and counts them.
  std::size_t add(std::span<const detail::word> pairs);

  /// Passes on all that it holds.
  void flush();

 private:
  struct cell_array {
    std::span<detail::word> words;
    std::size_t stride = 0;
    std::size_t homes = 0;  // The cells that a search may start at.

    detail::word* home(detail::word hash) const {
      return words.data() + (static_cast<std::uint32_t>(hash) * homes >> 32) * stride;
    }
  };

  /// What has become of the pairs since the last review.
  struct hit_counts {
    std::size_t pairs = 0;
    std::size_t hits = 0;
    std::size_t too_long = 0;
    std::size_t too_long_words = 0;
  };

  struct batch;

  template <bool Prefetch>
  void find_homes(std::span<const detail::word> pairs, batch& found) const;
  void match_at_home(batch& found) const;
  detail::word* find_or_take_cell(detail::hashed_entry pair, detail::word* cell);
  void review();
  bool is_crowded() const;
  void rebuild(std::size_t words, std::size_t stride);
  void release(const cell_array& cells, auto&& take_entry);

  const detail::combiner& with_;
  detail::partitions::inlet& onward_;
  detail::memory_pool& pool_;
  std::size_t largest_words_;

  cell_array cells_;
  std::size_t used_ = 0;
  std::size_t probes_ = 1;
  hit_counts seen_;
  std::size_t misses_ = 0;  // Since it was rebuilt, as is the next.
  double best_hit_rate_ = 0;
  std::size_t pairs_to_pass_on_ = 0;  // Unseen, while next to none would hit.
};

}  // namespace twinfold::cpu
