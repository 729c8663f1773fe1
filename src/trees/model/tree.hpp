#pragma once
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <limits>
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

  /// A threshold at an infinity parts the missing values from all others. JSON has no such number,
  /// and the largest float is not above itself, so these splits become ones at the lowest float.
  void make_thresholds_finite() {
    for (tree_node& node : nodes) {
      if (node.is_leaf() || !std::isinf(node.value)) continue;
      if (node.value > 0) {
        std::swap(nodes[node.left], nodes[node.left + 1]);
        node.missing_goes_left = !node.missing_goes_left;
      }
      node.value = std::numeric_limits<float>::lowest();
    }
  }

  bool is_finite() const {
    return std::ranges::all_of(nodes,
                               [](const tree_node& node) { return std::isfinite(node.value); });
  }
};

}  // namespace twinfold::trees
