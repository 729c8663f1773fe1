#include "trees/predict/forest.hpp"

#include <algorithm>
#include <limits>

namespace twinfold::trees {
namespace {

std::uint32_t add_set(std::span<const std::uint32_t> codes, std::vector<std::uint32_t>& sets) {
  const std::size_t start = sets.size();
  const std::uint32_t words = codes.back() / 32 + 1;
  sets.resize(start + 1 + words);
  sets[start] = words;
  for (const std::uint32_t code : codes) sets[start + 1 + code / 32] |= 1U << code % 32;
  return static_cast<std::uint32_t>(start);
}

}  // namespace

forest flatten(std::span<const tree> trees) {
  forest flat;
  for (const tree& each : trees) {
    const auto root = static_cast<std::uint32_t>(flat.nodes.size());
    flat_tree& head = flat.trees.emplace_back(flat_tree{root, 0, each.output, false});
    std::vector<std::uint32_t> depths(each.nodes.size());
    for (std::uint32_t i = 0; i < each.nodes.size(); ++i) {
      const tree_node& node = each.nodes[i];
      head.depth = std::max(head.depth, depths[i]);
      flat.leaf_values.push_back(node.value);
      if (node.is_leaf()) {
        // No value compares as at least NaN, so all go left.
        flat.nodes.push_back({std::numeric_limits<float>::quiet_NaN(), 0, root + i, 0});
        continue;
      }
      depths[node.left] = depths[node.left + 1] = depths[i] + 1;
      flat_node& made = flat.nodes.emplace_back(
          flat_node{node.value, node.feature, root + node.left,
                    node.missing_goes_left ? 0 : flat_node::missing_goes_right});
      if (node.categories.empty()) continue;
      made.threshold = same_bits<float>(add_set(node.categories, flat.sets));
      made.flags |= flat_node::by_category;
      head.has_categories = true;
    }
  }
  return flat;
}

std::vector<std::uint32_t> renumber_features(forest& flat) {
  std::vector<std::uint32_t> used = {0};  // Which every leaf reads.
  for (const flat_node& node : flat.nodes) used.push_back(node.feature);
  std::ranges::sort(used);
  used.erase(std::ranges::unique(used).begin(), used.end());
  for (flat_node& node : flat.nodes)
    node.feature =
        static_cast<std::uint32_t>(std::ranges::lower_bound(used, node.feature) - used.begin());
  return used;
}

}  // namespace twinfold::trees
