// A tile of rows stays in the cache while each tree in turn is walked.
#include <algorithm>

#include "trees/objective.hpp"
#include "trees/predict/forest.hpp"

namespace twinfold::trees {
namespace {

constexpr std::size_t rows_walked_at_once = 128;

struct tile {
  const float* cells;
  std::size_t count;
  std::size_t width;
  float* margins;
  std::size_t outputs;
};

/// Takes all rows down one level before the next, so that no step waits for the one before.
/// Without a missing value or a category, a step is one comparison.
template <bool IsPlain>
void walk(const forest& flat, const flat_tree& tree, const tile rows) {
  const flat_node* nodes = flat.nodes.data();
  const std::uint32_t* sets = flat.sets.data();
  const auto step = [&](const flat_node& node, const float* row) {
    const float value = row[node.feature];
    return IsPlain ? node.left + (value >= node.threshold ? 1 : 0) : node.next(value, sets);
  };
  std::uint32_t at[rows_walked_at_once];
  const flat_node root = nodes[tree.root];
  for (std::size_t i = 0; i < rows.count; ++i) at[i] = step(root, rows.cells + i * rows.width);
  for (std::uint32_t depth = 1; depth < tree.depth; ++depth) {
#pragma GCC unroll 8
    for (std::size_t i = 0; i < rows.count; ++i)
      at[i] = step(nodes[at[i]], rows.cells + i * rows.width);
  }
  float* margins = rows.margins + tree.output;
  const float* leaf_values = flat.leaf_values.data();
#pragma GCC unroll 4
  for (std::size_t i = 0; i < rows.count; ++i) margins[i * rows.outputs] += leaf_values[at[i]];
}

}  // namespace

void add_leaves(const forest& flat, std::uint32_t outputs, matrix_view<const float> features,
                float* margins) {
  for (std::size_t first = 0; first < features.rows; first += rows_walked_at_once) {
    const std::size_t count = std::min(rows_walked_at_once, features.rows - first);
    const tile rows{features.data + first * features.width, count, features.width,
                    margins + first * outputs, outputs};
    unsigned missing = 0;
    for (std::size_t i = 0; i < count * rows.width; ++i)
      missing |= is_missing(rows.cells[i]) ? 1 : 0;
    for (const flat_tree& tree : flat.trees)
      missing == 0 && !tree.has_categories ? walk<true>(flat, tree, rows)
                                           : walk<false>(flat, tree, rows);
  }
}

void predict_on_this_thread(const forest_call& call) {
  std::fill_n(call.results, call.features.rows * call.outputs, 0.0F);
  add_leaves(call.flat, call.outputs, call.features, call.results);
  for (std::size_t row = 0; row < call.features.rows; ++row)
    apply_link(call.link, call.results + row * call.outputs, call.outputs);
}

}  // namespace twinfold::trees
