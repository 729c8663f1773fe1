#include "trees/model/read_tree.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "trees/model/model_body.hpp"

namespace twinfold::trees {
namespace {

class tree_reader {
 public:
  tree_reader(const json_field& stored, std::span<const feature> features)
      : stored_(stored),
        features_(features),
        count_(stored["tree_param"]["num_nodes"].parameter(1, INT32_MAX)),
        lefts_(by_node("left_children").integers()),
        rights_(by_node("right_children").integers()),
        split_features_(by_node("split_indices").integers()),
        default_lefts_(by_node("default_left").integers()),
        types_(stored.has("split_type") ? by_node("split_type").integers()
                                        : std::vector<std::int64_t>(count_)),
        values_(by_node("split_conditions").floats()),
        weights_(by_node("base_weights").floats()),
        hessians_(by_node("sum_hessian").floats()),
        gains_(by_node("loss_changes").floats()),
        sets_(count_) {
    if (stored.has("categories_nodes")) read_sets();
  }

  std::vector<tree_node> read() {
    std::vector<tree_node> nodes;
    std::vector<std::size_t> order = {0};
    std::vector<bool> is_reached(count_);
    is_reached[0] = true;
    while (nodes.size() < order.size()) {
      const std::size_t at = order[nodes.size()];
      tree_node& node = nodes.emplace_back(node_at(at));
      if (is_leaf(at)) continue;
      node.left = static_cast<std::int32_t>(order.size());
      for (const std::int64_t child : {lefts_[at], rights_[at]}) {
        if (child < 0 || child >= static_cast<std::int64_t>(count_))
          fail(at, fmt::format("has the child {}, which is out of range", child));
        if (is_reached[child])
          fail(at, fmt::format("has the child {}, which makes a cycle or a second path", child));
        is_reached[child] = true;
        order.push_back(child);
      }
    }
    if (!can_keep_numbers(order)) return nodes;
    std::vector<tree_node> as_stored(count_);
    for (std::size_t i = 0; i < count_; ++i) {
      as_stored[order[i]] = std::move(nodes[i]);
      as_stored[order[i]].left = static_cast<std::int32_t>(lefts_[order[i]]);
    }
    return as_stored;
  }

 private:
  bool can_keep_numbers(std::span<const std::size_t> reached) const {
    return reached.size() == count_ && std::ranges::all_of(reached, [&](std::size_t at) {
             return is_leaf(at) ||
                    (std::cmp_greater(lefts_[at], at) && rights_[at] == lefts_[at] + 1);
           });
  }

  json_field by_node(const char* key) const {
    json_field list = stored_[key];
    if (list.size() != count_)
      list.fail(fmt::format("has {} entries for {} nodes", list.size(), count_));
    return list;
  }

  [[noreturn]] void fail(std::size_t node, const std::string& fault) const {
    stored_.fail(fmt::format("node {} {}", node, fault));
  }

  bool is_leaf(std::size_t at) const { return lefts_[at] == -1 && rights_[at] == -1; }

  void read_sets() {
    const std::vector<std::int64_t> nodes = stored_["categories_nodes"].integers();
    const std::vector<std::int64_t> starts = stored_["categories_segments"].integers();
    const std::vector<std::int64_t> sizes = stored_["categories_sizes"].integers();
    codes_ = stored_["categories"].integers();
    std::int64_t end = 0;
    for (std::size_t i = 0; i < nodes.size(); ++i) {
      if (i >= starts.size() || i >= sizes.size() || starts[i] != end || sizes[i] < 0 ||
          sizes[i] > std::ssize(codes_) - end || static_cast<std::size_t>(nodes[i]) >= count_)
        stored_["categories_nodes"].at(i).fail("does not fit the lists of categories");
      sets_[nodes[i]] = std::span(codes_).subspan(end, sizes[i]);
      end += sizes[i];
    }
  }

  std::vector<std::uint32_t> categories_at(std::size_t at, const feature& split) const {
    const std::size_t limit = split.categories.empty() ? most_categories : split.categories.size();
    std::vector<std::uint32_t> codes;
    for (const std::int64_t code : sets_[at]) {
      if (static_cast<std::size_t>(code) >= limit)
        fail(at, fmt::format("has the category {}, which is out of range", code));
      codes.push_back(static_cast<std::uint32_t>(code));
    }
    if (codes.empty()) fail(at, "splits by category, but lists none");
    std::ranges::sort(codes);
    return codes;
  }

  tree_node node_at(std::size_t at) const {
    const auto or_zero = [](float value) { return std::isfinite(value) ? value : 0; };
    tree_node node{
        .value = values_[at], .weight = or_zero(weights_[at]), .hessian = or_zero(hessians_[at])};
    if (!is_leaf(at)) {
      if (static_cast<std::size_t>(split_features_[at]) >= features_.size())
        fail(at, fmt::format("has the feature {}, which is out of range", split_features_[at]));
      if (types_[at] != 0 && types_[at] != 1) fail(at, "has an unknown type of split");
      node.feature = static_cast<std::uint32_t>(split_features_[at]);
      node.missing_goes_left = default_lefts_[at] != 0;
      node.gain = or_zero(gains_[at]);
      if (types_[at] == 1) {
        node.categories = categories_at(at, features_[node.feature]);
        node.value = 0;
      }
    }
    if (is_leaf(at) ? !std::isfinite(node.value) : std::isnan(node.value))
      fail(at, "has a value that is not finite");
    return node;
  }

  const json_field& stored_;
  std::span<const feature> features_;
  std::size_t count_;
  std::vector<std::int64_t> lefts_;
  std::vector<std::int64_t> rights_;
  std::vector<std::int64_t> split_features_;
  std::vector<std::int64_t> default_lefts_;
  std::vector<std::int64_t> types_;
  std::vector<float> values_;
  std::vector<float> weights_;
  std::vector<float> hessians_;
  std::vector<float> gains_;
  std::vector<std::int64_t> codes_;
  std::vector<std::span<const std::int64_t>> sets_;
};

}  // namespace

std::vector<tree_node> read_tree(const json_field& stored, std::span<const feature> features) {
  if (const json_field shape = stored["tree_param"];
      shape.has("size_leaf_vector") && shape["size_leaf_vector"].parameter(0, INT32_MAX) > 1)
    stored.refuse("the model's leaves hold vectors, which are not supported",
                  "Train it with multi_strategy=\"one_output_per_tree\".");
  tree found{.nodes = tree_reader(stored, features).read()};
  found.make_thresholds_finite();
  return std::move(found.nodes);
}

}  // namespace twinfold::trees
