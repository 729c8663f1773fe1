#pragma once
#include <algorithm>
#include <bit>
#include <cstdint>
#include <vector>

#include "schedule/model/pipeline.hpp"

namespace twinfold::detail {

/// Finds the rank whose time comes first: a tournament tree, updated without a branch.
///
/// Times that are not negative order as their bits do. The rank replaces the lowest bits, so times
/// within a part in 10^12 of each other go by rank.
class rank_queue {
 public:
  static constexpr int most_ranks = 1 << 12;

  /// All times start as `never`.
  explicit rank_queue(int ranks)
      : leaves_(std::bit_ceil(static_cast<std::size_t>(ranks))), keys_(2 * leaves_, no_key) {}

  bool empty() const { return keys_[1] >= no_key; }
  int first() const { return static_cast<int>(keys_[1] & rank_bits); }

  void set(int rank, double time) {
    std::uint64_t key = (std::bit_cast<std::uint64_t>(time) & ~rank_bits) | rank;
    for (std::size_t node = leaves_ + rank; node > 1; node /= 2) {
      keys_[node] = key;
      key = std::min(key, keys_[node ^ 1]);
    }
    keys_[1] = key;
  }

 private:
  static constexpr std::uint64_t rank_bits = most_ranks - 1;
  static constexpr auto no_key = std::bit_cast<std::uint64_t>(never);

  std::size_t leaves_;
  std::vector<std::uint64_t> keys_;
};

}  // namespace twinfold::detail
