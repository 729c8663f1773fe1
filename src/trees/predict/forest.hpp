// Trees laid out for prediction. A leaf leads to itself, so a walk is a fixed number of steps with
// no branch, and several can run side by side.
#pragma once
#include <cstdint>
#include <span>
#include <vector>

#include "trees/model/tree.hpp"
#include "trees/portable_math.hpp"
#include "twinfold/core/view.hpp"

namespace twinfold::trees {

struct alignas(16) flat_node {
  static constexpr std::uint32_t missing_goes_right = 1;
  static constexpr std::uint32_t by_category = 2;

  /// In a split by category, these bits are the place of its set: a count of words, then the words.
  float threshold;
  std::uint32_t feature;
  std::uint32_t left;
  std::uint32_t flags;

  /// In a leaf, the leaf itself.
  TWINFOLD_HOST_DEVICE std::uint32_t next(float value, const std::uint32_t* sets) const {
    return left + side(value, sets);
  }

  /// 1 for the right.
  TWINFOLD_HOST_DEVICE std::uint32_t side(float value, const std::uint32_t* sets) const {
    bool goes_right = value >= threshold;
    if ((flags & by_category) != 0) {
      const std::uint32_t* set = sets + same_bits<std::uint32_t>(threshold);
      const bool is_listed = value >= 0 && value < 32 * static_cast<float>(set[0]);
      const std::uint32_t code = is_listed ? static_cast<std::uint32_t>(value) : 0;
      goes_right = is_listed & (set[1 + code / 32] >> code % 32 & 1);
    }
    return goes_right | (is_missing(value) & flags & missing_goes_right);
  }
};

struct flat_tree {
  std::uint32_t root;
  std::uint32_t depth;
  std::uint32_t output;
  bool has_categories;
};

struct forest {
  std::vector<flat_tree> trees;
  std::vector<flat_node> nodes;
  std::vector<float> leaf_values;  ///< By node.
  std::vector<std::uint32_t> sets;
};

forest flatten(std::span<const tree> trees);

/// Has the nodes name each feature by its place among those that they use, and returns those.
std::vector<std::uint32_t> renumber_features(forest& flat);

/// These two work on the calling thread.
void add_leaves(const forest& flat, std::uint32_t outputs, matrix_view<const float> features,
                float* margins);
/// For each row and tree, the leaf's number in its tree.
void find_leaves(const forest& flat, matrix_view<const float> features, float* leaves);

}  // namespace twinfold::trees
