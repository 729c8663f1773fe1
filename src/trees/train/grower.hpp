// Grows one tree, level by level or best leaf first. Every decision here rests on global sums, so
// all ranks make it alike, whatever rows they hold.
#pragma once
#include <optional>
#include <span>
#include <vector>

#include "trees/model/tree.hpp"
#include "trees/train/backend.hpp"
#include "trees/train/synchroniser.hpp"

namespace twinfold::trees {

/// The histograms that `options` leave room for, and that a tree can use.
std::size_t histogram_slots(const train_options& options, std::size_t columns, std::size_t cells);

struct tree_order {
  std::uint32_t output;
  fixed_scale scale;
  std::uint64_t salt;  ///< For its samples of the features.
  /// Where a leaf is this quantile of its rows' residuals, and not a Newton step.
  std::optional<double> leaf_quantile = {};
  /// For each unit of hessian. Only columns of many categories need it.
  double gradient_variance = 0;
};

class grower {
 public:
  /// `options` have their `max_delta_step`.
  grower(backend& rows, const bin_layout& layout, const train_options& options);

  /// Also adds the tree to the margins of the rows.
  tree grow(const tree_order& order);

 private:
  struct open_node {
    sums total = {};
    leaf_range range = {};
    std::int32_t slot = sibling_pair::none;
    found_split found = {};
    double gain = 0;
  };

  void start(const tree_order& order);
  /// Takes the next nodes to split out of `candidates_`.
  std::vector<std::int32_t> choose();
  /// Finds the splits of the children of `parents`.
  void search_children(std::span<const std::int32_t> parents);
  void search_batch(std::vector<sibling_pair> batch);
  std::vector<std::uint8_t> sample_for_nodes(std::span<const sibling_pair> batch) const;
  void consider(std::int32_t node, std::int32_t slot, found_split found);
  void apply(std::int32_t node);
  void route_categories(std::int32_t node, const binned_column& column);
  void add_node(sums total, leaf_range range, std::uint32_t depth);
  void set_total(std::int32_t node, sums total);
  void set_value(std::int32_t node, double weight);
  void set_quantile_leaves(double quantile);
  /// Whether a child of its split could be split in turn.
  bool may_go_on(std::int32_t node) const;
  std::size_t leaves_left() const;
  std::int32_t take_slot();

  backend& rows_;
  const bin_layout& layout_;
  const train_options& options_;
  communicator& ranks_;
  std::unique_ptr<synchroniser> synchroniser_;
  std::uint32_t depth_limit_;
  std::size_t slots_;

  tree_setup setup_;
  std::uint64_t salt_ = 0;
  // Three views of each node: the model's, the device's and the grower's own.
  tree tree_;
  binned_tree binned_;
  std::vector<open_node> open_;
  std::vector<std::int32_t> candidates_;  // Leaves with a split that is worth making.
  std::vector<std::int32_t> free_slots_;  // A heap, lowest first, so that few pages are touched.
  std::size_t kept_slots_ = 0;
};

}  // namespace twinfold::trees
