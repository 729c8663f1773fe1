// Grows one tree depth by depth. Every decision here rests on global sums, so all ranks make it
// alike, whatever rows they hold.
#pragma once
#include <span>
#include <vector>

#include "trees/model/tree.hpp"
#include "trees/train/backend.hpp"
#include "trees/train/synchroniser.hpp"

namespace twinfold::trees {

/// The histograms that `options` leave room for, and that a tree can use.
std::size_t histogram_slots(const train_options& options, std::size_t features);

class grower {
 public:
  grower(backend& rows, synchroniser& ranks, std::span<const feature_bins> bins, objective goal,
         const train_options& options);

  /// Also adds the tree to the margins of the rows.
  tree grow(std::uint32_t output, fixed_scale scale, std::vector<std::uint8_t> uses_feature);

 private:
  struct open_node {
    sums total;
    std::int32_t slot = sibling_pair::none;
  };

  /// Finds the splits of the children of `parents`.
  void split_children(std::span<const std::int32_t> parents);
  void split_batch(std::span<const sibling_pair> batch);
  void settle(std::int32_t node, std::int32_t slot, const split& found);
  void apply(std::int32_t node, const split& found);
  void add_node(sums total, std::uint32_t depth);
  void set_total(std::int32_t node, sums total);
  bool may_split(std::int32_t node) const;
  std::int32_t take_slot();

  backend& rows_;
  synchroniser& ranks_;
  std::span<const feature_bins> bins_;
  objective goal_;
  const train_options& options_;
  std::size_t slots_;

  tree_setup setup_;
  // Three views of each node: the model's, the device's and the grower's own.
  tree tree_;
  std::vector<binned_node> binned_;
  std::vector<open_node> open_;
  std::vector<std::int32_t> next_parents_;
  std::vector<std::int32_t> free_slots_;  // A heap, lowest first, so that few pages are touched.
  std::size_t kept_slots_ = 0;
};

}  // namespace twinfold::trees
