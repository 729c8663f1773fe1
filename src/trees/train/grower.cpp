#include "trees/train/grower.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

namespace twinfold::trees {
namespace {

constexpr std::int32_t no_slot = sibling_pair::none;
/// A gain below this part of a node's score may be no more than rounding.
constexpr double rounding_noise = 1e-13;

std::int32_t sibling_of(std::int32_t node) { return node % 2 == 1 ? node + 1 : node - 1; }

}  // namespace

std::size_t histogram_slots(const train_options& options, std::size_t features) {
  const std::size_t fitting = options.histogram_memory / (features * most_bins * sizeof(sums));
  const std::size_t last_level = std::size_t{1} << (options.max_depth - 1);
  return std::max<std::size_t>(2, std::min(fitting, last_level + 2));
}

grower::grower(backend& rows, synchroniser& ranks, std::span<const feature_bins> bins,
               objective goal, const train_options& options)
    : rows_(rows),
      ranks_(ranks),
      bins_(bins),
      goal_(goal),
      options_(options),
      slots_(histogram_slots(options, bins.size())),
      free_slots_(slots_) {
  std::iota(free_slots_.begin(), free_slots_.end(), 0);
}

tree grower::grow(std::uint32_t output, fixed_scale scale, std::vector<std::uint8_t> uses_feature) {
  const double least = std::clamp(std::ceil(options_.min_child_weight * scale.h), 1.0, 0x1p62);
  setup_ = {output,
            scale,
            {options_.l2 * scale.h, static_cast<std::int64_t>(least)},
            std::move(uses_feature)};
  rows_.start_tree(setup_);
  tree_ = {output};
  binned_.clear();
  open_.clear();

  add_node({}, 0);
  const sibling_pair root{0, take_slot()};
  split_batch({&root, 1});
  while (!next_parents_.empty()) {
    const std::vector<std::int32_t> parents = std::exchange(next_parents_, {});
    rows_.partition(binned_, parents);
    split_children(parents);
  }
  rows_.finish_tree(binned_);
  return std::move(tree_);
}

void grower::split_children(std::span<const std::int32_t> parents) {
  std::vector<sibling_pair> batch;
  for (const std::int32_t parent : parents) {
    const std::int32_t kept = open_[parent].slot;
    if (free_slots_.size() < (kept == no_slot ? 2 : 1)) split_batch(std::exchange(batch, {}));
    const std::int32_t left = binned_[parent].left;
    if (kept == no_slot) {
      for (const std::int32_t child : {left, left + 1}) batch.push_back({child, take_slot()});
    } else {
      --kept_slots_;
      const bool right_is_smaller = open_[left + 1].total.h < open_[left].total.h;
      batch.push_back({right_is_smaller ? left + 1 : left, take_slot(), kept});
    }
  }
  split_batch(batch);
}

void grower::split_batch(std::span<const sibling_pair> batch) {
  histograms& store = rows_.histograms();
  store.build(batch, binned_[batch[0].node].depth + 1 < options_.max_depth);
  ranks_.complete(store, batch.size());
  std::vector<split> found = store.search();
  ranks_.agree(found);

  for (std::size_t i = 0; i < batch.size(); ++i) {
    const auto [node, slot, sibling_slot] = batch[i];
    if (sibling_slot == no_slot) {
      settle(node, slot, found[2 * i]);
    } else if (const std::int32_t sibling = sibling_of(node); node < sibling) {
      // Left first either way, so that the nodes' numbers do not depend on the batches.
      settle(node, slot, found[2 * i]);
      settle(sibling, sibling_slot, found[2 * i + 1]);
    } else {
      settle(sibling, sibling_slot, found[2 * i + 1]);
      settle(node, slot, found[2 * i]);
    }
  }
}

void grower::settle(std::int32_t node, std::int32_t slot, const split& found) {
  if (node == 0) set_total(0, found.total);
  const double own_score = setup_.rules.score(found.total);
  const double rise = found.best.score - own_score;
  const double gain = rise / setup_.scale.g * setup_.scale.h / setup_.scale.g;
  bool is_parent = false;
  if (found.best.exists() && rise > rounding_noise * own_score && gain > options_.min_gain) {
    tree_.nodes[node].gain = gain;
    apply(node, found);
    is_parent = may_split(binned_[node].left) || may_split(binned_[node].left + 1);
  }
  if (is_parent) next_parents_.push_back(node);
  // A quarter of the slots, and at least two, stay free for the batches.
  if (is_parent && kept_slots_ + std::max<std::size_t>(2, slots_ / 4) < slots_) {
    open_[node].slot = slot;
    ++kept_slots_;
  } else {
    free_slots_.push_back(slot);
    std::ranges::push_heap(free_slots_, std::greater());
  }
}

void grower::apply(std::int32_t node, const split& found) {
  const feature_bins& bins = bins_[found.best.feature];
  sums left = found.low;
  sums right = found.total - found.low;
  // With none to learn from, missing values go the way that most of the weight does.
  const bool missing_is_low = found.has_missing ? found.best.missing_is_low() : left.h >= right.h;

  tree_node& made = tree_.nodes[node];
  binned_node& binned = binned_[node];
  made.left = binned.left = static_cast<std::int32_t>(binned_.size());
  made.feature = binned.feature = found.best.feature;
  if (bins.is_categorical) {
    // XGBoost sends unlisted categories left. With missing values there too, it treats rare and
    // unseen ones as we do.
    if (!missing_is_low) std::swap(left, right);
    binned.right_bins = missing_is_low ? found.high_bins : found.low_bins;
    made.value = 0;
    made.missing_goes_left = true;
    for (unsigned bin = 0; bin < bins.count; ++bin)
      if (binned.right_bins.has(bin))
        made.categories.push_back(static_cast<std::uint32_t>(bins.edges[bin]));
  } else {
    binned.right_bins = bin_set::from(found.best.position());
    if (missing_is_low && bins.count < most_bins) binned.right_bins.remove(missing_bin);
    made.value = bins.edges[found.best.position()];
    made.missing_goes_left = missing_is_low;
  }
  const std::uint32_t depth = binned.depth + 1;
  add_node(left, depth);
  add_node(right, depth);
}

void grower::add_node(sums total, std::uint32_t depth) {
  tree_.nodes.emplace_back();
  binned_.push_back({.depth = depth});
  open_.emplace_back();
  set_total(static_cast<std::int32_t>(open_.size() - 1), total);
}

void grower::set_total(std::int32_t node, sums total) {
  const real_pair real = setup_.scale.real(total);
  double weight = total.h == 0 ? 0 : -real.g / (real.h + options_.l2);
  if (goal_ == objective::poisson)
    weight = std::clamp(weight, -largest_poisson_step, largest_poisson_step);
  open_[node].total = total;
  tree_node& made = tree_.nodes[node];
  made.weight = static_cast<float>(weight);
  made.hessian = static_cast<float>(real.h);
  made.value = binned_[node].value = static_cast<float>(weight * options_.learning_rate);
}

bool grower::may_split(std::int32_t node) const {
  return binned_[node].depth < options_.max_depth &&
         open_[node].total.h / 2 >= setup_.rules.least_hessian;
}

std::int32_t grower::take_slot() {
  std::ranges::pop_heap(free_slots_, std::greater());
  const std::int32_t slot = free_slots_.back();
  free_slots_.pop_back();
  return slot;
}

}  // namespace twinfold::trees
