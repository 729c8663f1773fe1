// XGBoost's JSON. Its reader wants parameters as strings, a point or an exponent in every float,
// and names as raw UTF-8.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

#include "trees/model/model_body.hpp"

namespace twinfold::trees {
namespace {

constexpr std::int32_t no_parent = std::numeric_limits<std::int32_t>::max();

std::string json_text(std::string_view text) {
  std::string out = "\"";
  for (const char byte : text) {
    if (const std::size_t at = std::string_view("\"\\\n\r\t").find(byte); at != std::string::npos)
      out.append(1, '\\').append(1, "\"\\nrt"[at]);
    else if (static_cast<unsigned char>(byte) < ' ')
      out += fmt::format("\\u{:04x}", static_cast<int>(byte));
    else
      out += byte;
  }
  return out + '"';
}

std::string float_text(double value) {
  constexpr double largest = std::numeric_limits<float>::max();
  std::string text = fmt::format("{}", static_cast<float>(std::clamp(value, -largest, largest)));
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
  return text;
}

std::string list_of(const auto& items, auto&& text_of) {
  std::string text = "[";
  for (const auto& item : items) text.append(text_of(item)) += ',';
  if (text.size() > 1) text.pop_back();
  return text + ']';
}

std::string list_of(const std::vector<std::int64_t>& numbers) {
  return fmt::format("[{}]", fmt::join(numbers, ","));
}

std::string write_tree(const tree& each, std::size_t id, std::size_t features) {
  std::vector<std::int64_t> parents(each.nodes.size(), no_parent);
  std::vector<std::int64_t> codes;
  std::vector<std::int64_t> code_nodes;
  std::vector<std::int64_t> code_starts;
  std::vector<std::int64_t> code_counts;
  for (std::int64_t i = 0; i < std::ssize(each.nodes); ++i) {
    const tree_node& node = each.nodes[i];
    if (!node.is_leaf()) parents[node.left] = parents[node.left + 1] = i;
    if (node.categories.empty()) continue;
    code_nodes.push_back(i);
    code_starts.push_back(std::ssize(codes));
    code_counts.push_back(std::ssize(node.categories));
    codes.insert(codes.end(), node.categories.begin(), node.categories.end());
  }
  const auto floats = [&](auto member) {
    return list_of(each.nodes, [&](const tree_node& node) { return float_text(node.*member); });
  };
  const auto integers = [&](std::int64_t (*of)(const tree_node&)) {
    return list_of(each.nodes, [&](const tree_node& node) { return std::to_string(of(node)); });
  };
  using number = std::int64_t;
  return fmt::format(
      R"({{"base_weights":{},"categories":{},"categories_nodes":{},"categories_segments":{},)"
      R"("categories_sizes":{},"default_left":{},"id":{},"left_children":{},"loss_changes":{},)"
      R"("parents":{},"right_children":{},"split_conditions":{},"split_indices":{},)"
      R"("split_type":{},"sum_hessian":{},"tree_param":{{"num_deleted":"0","num_feature":"{}",)"
      R"("num_nodes":"{}","size_leaf_vector":"1"}}}})",
      floats(&tree_node::weight), list_of(codes), list_of(code_nodes), list_of(code_starts),
      list_of(code_counts),
      integers([](const tree_node& node) -> number { return node.missing_goes_left; }), id,
      integers([](const tree_node& node) -> number { return node.left; }), floats(&tree_node::gain),
      list_of(parents),
      integers([](const tree_node& node) -> number { return node.is_leaf() ? -1 : node.left + 1; }),
      floats(&tree_node::value),
      integers([](const tree_node& node) -> number { return node.feature; }),
      integers([](const tree_node& node) -> number { return !node.categories.empty(); }),
      floats(&tree_node::hessian), features, each.nodes.size());
}

/// Adds their places, in the order in which XGBoost looks them up, to `sorted`.
void add_order(const auto& categories, std::vector<std::int64_t>& sorted) {
  sorted.resize(sorted.size() + categories.size());
  const std::span order = std::span(sorted).last(categories.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(
      order, {}, [&](std::int64_t place) -> auto& { return categories[place]; });
}

/// XGBoost holds the names as signed bytes.
std::string write_text_categories(const feature& each, std::vector<std::int64_t>& sorted) {
  std::vector<std::vector<std::int8_t>> names;
  std::vector<std::int64_t> offsets(each.categories.empty() ? 0 : 1);
  std::vector<std::int64_t> bytes;
  for (const std::string& name : each.categories) {
    std::ranges::copy(names.emplace_back(name.begin(), name.end()), std::back_inserter(bytes));
    offsets.push_back(std::ssize(bytes));
  }
  add_order(names, sorted);
  return fmt::format(R"({{"offsets":{},"values":{}}})", list_of(offsets), list_of(bytes));
}

std::string write_integer_categories(const feature& each, int type,
                                     std::vector<std::int64_t>& sorted) {
  std::vector<std::int64_t> values(each.categories.size());
  std::ranges::transform(each.categories, values.begin(),
                         [](const std::string& name) { return std::stoll(name); });
  add_order(values, sorted);
  return fmt::format(R"({{"type":{},"values":{}}})", type, list_of(values));
}

std::string write_categories(const model::body& contents) {
  std::vector<std::int64_t> starts = {0};
  std::vector<std::int64_t> sorted;
  const std::string encodings = list_of(contents.features, [&](const feature& each) {
    const auto type = contents.category_types.find(starts.size() - 1);
    std::string text = type == contents.category_types.end()
                           ? write_text_categories(each, sorted)
                           : write_integer_categories(each, type->second, sorted);
    starts.push_back(std::ssize(sorted));
    return text;
  });
  if (sorted.empty()) return R"({"enc":[],"feature_segments":[],"sorted_idx":[]})";
  return fmt::format(R"({{"enc":{},"feature_segments":{},"sorted_idx":{}}})", encodings,
                     list_of(starts), list_of(sorted));
}

std::string write_booster(const model::body& contents) {
  std::vector<std::int64_t> outputs;
  std::vector<std::int64_t> round_starts;
  const std::string trees = list_of(contents.trees, [&](const tree& each) {
    if (outputs.size() % contents.trees_per_round() == 0)
      round_starts.push_back(std::ssize(outputs));
    const std::size_t id = outputs.size();
    outputs.push_back(each.output);
    const bool is_stored = contents.stored && contents.stored->first_trees.contains(id);
    return '\n' + write_tree(is_stored ? contents.stored->first_trees.at(id) : each, id,
                             contents.features.size());
  });
  round_starts.push_back(std::ssize(outputs));
  return fmt::format(
      R"({{"model":{{"cats":{},"gbtree_model_param":{{"num_parallel_tree":"{}","num_trees":"{}"}},)"
      R"("iteration_indptr":{},"tree_info":{},"trees":{}}},"name":"gbtree"}})",
      write_categories(contents), contents.parallel_trees, outputs.size(), list_of(round_starts),
      list_of(outputs), trees);
}

std::string write_objective(const model::body& contents) {
  const auto with = [&](const char* block, const char* key, const auto& value) {
    return fmt::format(R"({{"name":"{}","{}":{{"{}":"{}"}}}})", names_of(contents.goal).in_xgboost,
                       block, key, value);
  };
  switch (contents.goal) {
    case objective::poisson: return with("poisson_regression_param", "max_delta_step", "0.7");
    case objective::softmax:
      return with("softmax_multiclass_param", "num_class", contents.classes.size());
    case objective::quantile:
      return with("quantile_loss_param", "quantile_alpha", list_of(contents.quantiles, float_text));
    case objective::huber:
      return with("pseudo_huber_param", "huber_slope", contents.loss_parameter);
    case objective::tweedie:
      return with("tweedie_regression_param", "tweedie_variance_power", contents.loss_parameter);
    default:
      // XGBoost 1.7 needs the first of these, which later versions pass over.
      return is_ranking(contents.goal) ? with("lambda_rank_param", "num_pairsample", 1)
                                       : with("reg_loss_param", "scale_pos_weight", 1);
  }
}

/// Unless the model came with one, the score that its link takes to a margin of 0.
std::string write_base_score(const model::body& contents) {
  if (!contents.stored)
    return contents.goal == objective::logistic ? "0.5" : has_log_link(contents.goal) ? "1" : "0";
  const std::vector<float>& scores = contents.stored->scores;
  return scores.size() == 1 ? float_text(scores[0]) : list_of(scores, float_text);
}

}  // namespace

std::string write_model(const model::body& contents) {
  const std::vector<feature>& features = contents.features;
  const bool has_names = std::ranges::any_of(features, [](auto& f) { return !f.name.empty(); });
  std::string attributes;
  if (!contents.classes.empty())
    attributes = fmt::format(R"("{}":{},)", classes_attribute,
                             json_text(list_of(contents.classes, json_text)));
  if (contents.has_text_classes) attributes += fmt::format(R"("{}":"1",)", text_classes_attribute);
  const std::vector<float>& intercepts =
      contents.stored ? contents.stored->intercepts : contents.intercepts;
  if (std::ranges::any_of(intercepts, [](float each) { return each != 0; }))
    attributes +=
        fmt::format(R"("{}":"{}",)", intercepts_attribute, list_of(intercepts, float_text));
  return fmt::format(
      R"({{"learner":{{"attributes":{{{}"{}":"{}"}},"feature_names":{},"feature_types":{},)"
      R"("gradient_booster":{},"learner_model_param":{{"base_score":"{}","boost_from_average":"0",)"
      R"("num_class":"{}","num_feature":"{}","num_target":"{}"}},"objective":{}}},)"
      "\"version\":[3,{},0]}}\n",
      attributes, version_attribute, format_version,
      has_names ? list_of(features, [](const feature& each) { return json_text(each.name); })
                : "[]",
      list_of(features,
              [](const feature& each) { return each.is_categorical ? "\"c\"" : "\"float\""; }),
      write_booster(contents), write_base_score(contents),
      contents.goal == objective::softmax ? contents.classes.size() : 0, features.size(),
      std::max<std::size_t>(contents.quantiles.size(), 1), write_objective(contents),
      contents.sorts_quantiles ? 4 : 1);
}

}  // namespace twinfold::trees
