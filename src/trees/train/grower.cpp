#include "trees/train/grower.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <numeric>
#include <utility>

#include "cluster/collectives.hpp"
#include "trees/train/leaf_quantiles.hpp"

namespace twinfold::trees {
namespace {

constexpr std::int32_t no_slot = sibling_pair::none;
/// A gain below this part of a node's score may be no more than rounding.
constexpr double rounding_noise = 1e-13;
/// LightGBM's default for `cat_smooth`.
constexpr double category_smoothing = 10;

std::int32_t sibling_of(std::int32_t node) { return node % 2 == 1 ? node + 1 : node - 1; }

/// Below a monotone split, the two sides keep to their own side of the middle of their values.
std::array<leaf_range, 2> ranges_below(leaf_range range, int direction, double left, double right) {
  if (direction == 0) return {range, range};
  const double middle = std::clamp((left + right) / 2, range.least, range.most);
  const leaf_range lower{range.least, middle};
  const leaf_range upper{middle, range.most};
  return direction > 0 ? std::array{lower, upper} : std::array{upper, lower};
}

}  // namespace

std::size_t histogram_slots(const train_options& options, std::size_t columns, std::size_t cells) {
  constexpr std::size_t search_bytes_per_column = 256;
  constexpr unsigned most_useful_depth = 14;
  const std::size_t fitting =
      options.histogram_memory / (cells * sizeof(sums) + columns * search_bytes_per_column);
  std::size_t open = std::size_t{1} << std::min(options.max_depth - 1, most_useful_depth);
  if (options.max_leaves != 0) open = std::min<std::size_t>(open, options.max_leaves);
  if (options.grow_policy == grow_policy::lossguide) open += open / 3 + 1;
  return std::max<std::size_t>(2, std::min(fitting, open + 2));
}

grower::grower(backend& rows, const bin_layout& layout, const train_options& options)
    : rows_(rows),
      layout_(layout),
      options_(options),
      ranks_(detail::or_alone(options.ranks)),
      synchroniser_(ranks_.size() == 1 ? make_local_synchroniser()
                                       : make_distributed_synchroniser(ranks_, layout)),
      depth_limit_(options.max_depth == 0 ? UINT32_MAX : options.max_depth),
      slots_(histogram_slots(options, layout.columns.size(), layout.cells())) {}

tree grower::grow(const tree_order& order) {
  start(order);
  search_batch({{0, take_slot()}});
  while (!candidates_.empty() && leaves_left() != 0) {
    const std::vector<std::int32_t> chosen = choose();
    for (const std::int32_t node : chosen) apply(node);
    std::vector<std::int32_t> parents;
    for (const std::int32_t node : chosen)
      if (may_go_on(node) && leaves_left() != 0) parents.push_back(node);
    if (const auto& parted = order.leaf_quantile ? chosen : parents; !parted.empty())
      rows_.partition(binned_, parted);
    if (!parents.empty()) search_children(parents);
  }
  if (order.leaf_quantile) set_quantile_leaves(*order.leaf_quantile);
  rows_.finish_tree(binned_);
  tree_.make_thresholds_finite();
  return std::move(tree_);
}

void grower::start(const tree_order& order) {
  const fixed_scale scale = order.scale;
  const double largest_step = order.leaf_quantile ? 0 : options_.max_delta_step.value_or(0);
  const double least = std::clamp(std::ceil(options_.min_child_weight * scale.h), 1.0, 0x1p62);
  const bool is_free = std::ranges::all_of(options_.monotone_constraints, std::logical_not());
  setup_ = {order.output,
            scale,
            {.l2 = options_.l2 * scale.h,
             .least_hessian = static_cast<std::int64_t>(least),
             .l1 = std::min(options_.l1 * scale.g, 0x1p64),
             .is_plain = is_free && options_.l1 == 0 && largest_step == 0,
             .max_cat_threshold = std::min(options_.max_cat_threshold, most_bins),
             .max_cat_to_onehot = options_.max_cat_to_onehot,
             .gradient_variance = order.gradient_variance * scale.g / scale.h * scale.g,
             .category_smoothing = category_smoothing * scale.h},
            std::vector<std::uint8_t>(layout_.columns.size(), 1)};
  salt_ = order.salt;
  sample_features(setup_.uses_feature, options_.column_sample, salt_);
  rows_.start_tree(setup_);

  tree_ = {order.output};
  tree_.nodes.reserve(open_.size());  // As many as the last tree had.
  binned_.nodes.clear();
  binned_.sets.clear();
  open_.clear();
  candidates_.clear();
  free_slots_.resize(slots_);
  std::iota(free_slots_.begin(), free_slots_.end(), 0);
  kept_slots_ = 0;
  const double bound = largest_step * scale.g / scale.h;
  add_node({}, largest_step == 0 ? leaf_range{} : leaf_range{-bound, bound}, 0);
}

std::vector<std::int32_t> grower::choose() {
  if (options_.grow_policy == grow_policy::depthwise) {
    // In order, so that the nodes' numbers do not depend on the batches.
    std::ranges::sort(candidates_);
    candidates_.resize(std::min(candidates_.size(), leaves_left()));
    return std::exchange(candidates_, {});
  }
  const auto best = std::ranges::max_element(
      candidates_, {}, [&](std::int32_t node) { return std::pair(open_[node].gain, -node); });
  const std::int32_t node = *best;
  candidates_.erase(best);
  return {node};
}

void grower::search_children(std::span<const std::int32_t> parents) {
  std::vector<sibling_pair> batch;
  for (const std::int32_t parent : parents) {
    const std::int32_t kept = open_[parent].slot;
    if (free_slots_.size() < (kept == no_slot ? 2 : 1)) search_batch(std::exchange(batch, {}));
    const std::int32_t left = binned_.nodes[parent].left;
    if (kept == no_slot) {
      for (const std::int32_t child : {left, left + 1}) batch.push_back({child, take_slot()});
    } else {
      --kept_slots_;
      const bool right_is_smaller = open_[left + 1].total.h < open_[left].total.h;
      batch.push_back({right_is_smaller ? left + 1 : left, take_slot(), kept});
    }
  }
  search_batch(std::move(batch));
}

void grower::search_batch(std::vector<sibling_pair> batch) {
  for (sibling_pair& pair : batch) {
    pair.ranges[0] = open_[pair.node].range;
    if (pair.sibling_slot != no_slot) pair.ranges[1] = open_[sibling_of(pair.node)].range;
  }
  histograms& store = rows_.histograms();
  store.build(batch, binned_.nodes[batch[0].node].depth + 1 < depth_limit_);
  synchroniser_->complete(store, batch.size());
  std::vector<found_split> found = store.search(sample_for_nodes(batch));
  synchroniser_->agree(found);

  for (std::size_t i = 0; i < batch.size(); ++i) {
    const sibling_pair& pair = batch[i];
    consider(pair.node, pair.slot, std::move(found[2 * i]));
    if (pair.sibling_slot != no_slot)
      consider(sibling_of(pair.node), pair.sibling_slot, std::move(found[2 * i + 1]));
  }
}

std::vector<std::uint8_t> grower::sample_for_nodes(std::span<const sibling_pair> batch) const {
  if (options_.colsample_bylevel == 1 && options_.colsample_bynode == 1) return {};
  std::vector<std::uint8_t> of_level = setup_.uses_feature;
  sample_features(of_level, options_.colsample_bylevel,
                  hash_with(hash_with(3, salt_), binned_.nodes[batch[0].node].depth));
  std::vector<std::uint8_t> all;
  for (const sibling_pair& pair : batch)
    for (const std::int32_t node : {pair.node, sibling_of(pair.node)}) {
      all.insert(all.end(), of_level.begin(), of_level.end());
      sample_features(std::span(all).last(of_level.size()), options_.colsample_bynode,
                      hash_with(hash_with(4, salt_), node));
    }
  return all;
}

void grower::consider(std::int32_t node, std::int32_t slot, found_split found) {
  if (node == 0) set_total(0, found.total);
  open_node& open = open_[node];
  const double own_score = setup_.rules.score(found.total, open.range);
  const double rise = found.best.score - own_score;
  open.gain = rise / setup_.scale.g * setup_.scale.h / setup_.scale.g;
  const bool is_candidate = found.best.exists() && rise > rounding_noise * std::abs(own_score) &&
                            open.gain > options_.min_gain;
  open.found = std::move(found);
  if (is_candidate) candidates_.push_back(node);
  // A quarter of the slots, and at least two, stay free for the batches.
  if (is_candidate && may_go_on(node) &&
      kept_slots_ + std::max<std::size_t>(2, slots_ / 4) < slots_) {
    open.slot = slot;
    ++kept_slots_;
  } else {
    free_slots_.push_back(slot);
    std::ranges::push_heap(free_slots_, std::greater());
  }
}

void grower::apply(std::int32_t node) {
  const split found = open_[node].found;  // A copy, since nodes are added below.
  const binned_column& column = layout_.columns[found.best.column];
  sums left = found.low;
  sums right = found.total - found.low;

  tree_node& made = tree_.nodes[node];
  binned_node& binned = binned_.nodes[node];
  made.left = binned.left = static_cast<std::int32_t>(open_.size());
  made.feature = column.feature;
  made.gain = open_[node].gain;
  binned.column = found.best.column;
  if (column.is_categorical) {
    // XGBoost sends unlisted categories left. With missing values there too, it treats rare and
    // unseen ones as we do.
    if (!found.missing_is_low) std::swap(left, right);
    made.value = 0;
    made.missing_goes_left = true;
    route_categories(node, column);
  } else {
    binned.first_right = found.best.position();
    binned.right_count = column.count - binned.first_right + (found.missing_is_low ? 0 : 1);
    made.value = layout_.edges[column.first_cell + binned.first_right];
    made.missing_goes_left = found.missing_is_low;
  }
  const std::uint32_t depth = binned.depth + 1;
  const leaf_range range = open_[node].range;
  std::array ranges = {range, range};
  if (column.direction != 0)
    ranges = ranges_below(range, column.direction, setup_.rules.best_value(left, range),
                          setup_.rules.best_value(right, range));
  add_node(left, ranges[0], depth);
  add_node(right, ranges[1], depth);
}

void grower::route_categories(std::int32_t node, const binned_column& column) {
  std::vector<std::uint32_t> bins = std::move(open_[node].found.listed_bins);
  std::ranges::sort(bins);
  binned_node& binned = binned_.nodes[node];
  binned.first_right = static_cast<std::uint32_t>(binned_.sets.size());
  binned.right_count = binned_node::by_set;
  binned_.sets.resize(binned.first_right + column.count / 32 + 1);
  for (std::uint32_t& bin : bins) {
    binned_.sets[binned.first_right + bin / 32] |= 1U << bin % 32;
    bin = static_cast<std::uint32_t>(layout_.edges[column.first_cell + bin]);
  }
  tree_.nodes[node].categories = std::move(bins);
}

void grower::add_node(sums total, leaf_range range, std::uint32_t depth) {
  tree_.nodes.emplace_back();
  binned_.nodes.push_back({.depth = depth});
  open_.push_back({.range = range});
  set_total(static_cast<std::int32_t>(open_.size() - 1), total);
}

void grower::set_total(std::int32_t node, sums total) {
  open_[node].total = total;
  tree_.nodes[node].hessian = static_cast<float>(setup_.scale.real(total).h);
  const double value = setup_.rules.best_value(total, open_[node].range);
  set_value(node, value / setup_.scale.g * setup_.scale.h);
}

void grower::set_value(std::int32_t node, double weight) {
  tree_node& made = tree_.nodes[node];
  made.weight = static_cast<float>(weight);
  if (made.is_leaf())
    made.value = binned_.nodes[node].value = static_cast<float>(weight * options_.learning_rate);
}

// The quantiles know nothing of the constraints, so the ranges are found again, from the means of
// the leaves below each node.
void grower::set_quantile_leaves(double quantile) {
  std::vector<double> values = find_leaf_quantiles(rows_, binned_, quantile, ranks_);
  for (std::size_t node = values.size(); node-- > 0;)
    if (const std::int32_t left = binned_.nodes[node].left; left != binned_node::leaf)
      values[node] = std::lerp(
          values[left + 1], values[left],
          static_cast<double>(open_[left].total.h) / static_cast<double>(open_[node].total.h));

  std::vector<leaf_range> ranges(values.size());
  if (const double step = options_.max_delta_step.value_or(0); step != 0) ranges[0] = {-step, step};
  for (std::int32_t node = 0; node < std::ssize(values); ++node) {
    set_value(node, std::clamp(values[node], ranges[node].least, ranges[node].most));
    if (const binned_node& parent = binned_.nodes[node]; parent.left != binned_node::leaf)
      std::ranges::copy(ranges_below(ranges[node], layout_.columns[parent.column].direction,
                                     values[parent.left], values[parent.left + 1]),
                        &ranges[parent.left]);
  }
}

bool grower::may_go_on(std::int32_t node) const {
  const split& found = open_[node].found;
  return binned_.nodes[node].depth + 1 < depth_limit_ &&
         std::max(found.low.h, found.total.h - found.low.h) / 2 >= setup_.rules.least_hessian;
}

std::size_t grower::leaves_left() const {
  return options_.max_leaves == 0 ? SIZE_MAX : options_.max_leaves - (open_.size() + 1) / 2;
}

std::int32_t grower::take_slot() {
  std::ranges::pop_heap(free_slots_, std::greater());
  const std::int32_t slot = free_slots_.back();
  free_slots_.pop_back();
  return slot;
}

}  // namespace twinfold::trees
