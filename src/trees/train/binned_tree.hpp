// A tree as a device follows it.
#pragma once
#include <cstdint>
#include <vector>

#include "trees/data/bins.hpp"

namespace twinfold::trees {

/// The root is 0, and a right child comes after its left.
struct alignas(16) binned_node {
  static constexpr std::int32_t leaf = -1;
  static constexpr std::uint32_t by_set = ~std::uint32_t{0};

  std::int32_t left = leaf;
  std::uint32_t column = 0;
  /// The run of bins that go right; or where the count is `by_set`, the word at which their set
  /// starts.
  std::uint32_t first_right = 0;
  std::uint32_t right_count = 0;
  float value = 0;
  std::uint32_t depth = 0;

  TWINFOLD_HOST_DEVICE bool goes_right(unsigned bin, const std::uint32_t* sets) const {
    if (right_count != by_set) return bin - first_right < right_count;
    return (sets[first_right + bin / 32] >> bin % 32 & 1) != 0;
  }
};

struct binned_tree {
  std::vector<binned_node> nodes;
  std::vector<std::uint32_t> sets = {};  ///< Each has a bit for every cell of its column.
};

}  // namespace twinfold::trees
