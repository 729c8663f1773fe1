#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <vector>

namespace twinfold::trees {

struct tree_node {
  std::int32_t left = -1;  ///< After this node, with the right child next. Negative in a leaf.
  std::uint32_t feature = 0;
  float value = 0;  ///< A leaf's, or the threshold: what is less goes left.
  bool missing_goes_left = false;
  /// Those that go right, ascending. None in a split by a threshold.
  std::vector<std::uint32_t> categories = {};

  // Prediction needs none of these.
  float weight = 0;
  float hessian = 0;
  double gain = 0;

  bool is_leaf() const { return left < 0; }
};

struct tree {
  std::uint32_t output = 0;
  std::vector<tree_node> nodes = {};

  void add_to_leaves(float amount) {
    for (tree_node& node : nodes)
      if (node.is_leaf()) node.value += amount;
  }

  bool is_finite() const {
    return std::ranges::all_of(nodes,
                               [](const tree_node& node) { return std::isfinite(node.value); });
  }
};

}  // namespace twinfold::trees
