// A tile of rows stays in the cache while each tree in turn is walked.
#include <algorithm>

#include "trees/predict/forest.hpp"

namespace twinfold::trees {
namespace {

constexpr std::size_t rows_walked_at_once = 128;

struct tile {
  const float* cells;
  std::size_t count;
  std::size_t width;
};

/// Takes all rows down one level before the next, so that no step waits for the one before.
/// Without a missing value or a category, a step is one comparison.
template <bool IsPlain>
void walk(const forest& flat, const flat_tree& tree, const tile rows,
          std::uint32_t* __restrict at) {
  const flat_node* nodes = flat.nodes.data();
  const std::uint32_t* sets = flat.sets.data();
  const auto step = [&](const flat_node& node, const float* row) {
    const float value = row[node.feature];
    return IsPlain ? node.left + (value >= node.threshold ? 1 : 0) : node.next(value, sets);
  };
  const flat_node root = nodes[tree.root];
  for (std::size_t i = 0; i < rows.count; ++i) at[i] = step(root, rows.cells + i * rows.width);
  for (std::uint32_t depth = 1; depth < tree.depth; ++depth) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < rows.count; ++i)
      at[i] = step(nodes[at[i]], rows.cells + i * rows.width);
  }
}

/// Calls take(tree's number, first row, nodes) with the leaves of some rows at a time.
void walk_all(const forest& flat, matrix_view<const float> features, auto&& take) {
  for (std::size_t first = 0; first < features.rows; first += rows_walked_at_once) {
    const std::size_t count = std::min(rows_walked_at_once, features.rows - first);
    const tile rows{features.data + first * features.width, count, features.width};
    constexpr std::size_t cells_at_once = 1024;
    unsigned missing = 0;
    for (std::size_t at = 0; at < count * rows.width && missing == 0;)
      for (const std::size_t end = std::min(at + cells_at_once, count * rows.width); at < end; ++at)
        missing |= is_missing(rows.cells[at]) ? 1 : 0;
    std::uint32_t leaves[rows_walked_at_once];
    for (std::size_t number = 0; const flat_tree& tree : flat.trees) {
      missing == 0 && !tree.has_categories ? walk<true>(flat, tree, rows, leaves)
                                           : walk<false>(flat, tree, rows, leaves);
      take(number++, first, std::span(leaves, count));
    }
  }
}

}  // namespace

void add_leaves(const forest& flat, std::uint32_t outputs, matrix_view<const float> features,
                float* margins) {
  const float* leaf_values = flat.leaf_values.data();
  walk_all(flat, features,
           [&](std::size_t tree, std::size_t first, std::span<const std::uint32_t> at) {
             float* own = margins + first * outputs + flat.trees[tree].output;
             const std::size_t count = at.size();
#pragma GCC unroll 4
             for (std::size_t i = 0; i < count; ++i) own[i * outputs] += leaf_values[at[i]];
           });
}

void find_leaves(const forest& flat, matrix_view<const float> features, float* leaves) {
  walk_all(flat, features,
           [&](std::size_t tree, std::size_t first, std::span<const std::uint32_t> at) {
             for (std::size_t i = 0; i < at.size(); ++i)
               leaves[(first + i) * flat.trees.size() + tree] =
                   static_cast<float>(at[i] - flat.trees[tree].root);
           });
}

}  // namespace twinfold::trees
