#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "core/text.hpp"
#include "trees/model/model_body.hpp"
#include "trees/model/read_tree.hpp"

namespace twinfold::trees {
namespace {

using detail::quote_for_message;

// A few bytes of a file must not ask for gigabytes.
constexpr std::size_t most_unlisted_features = std::size_t{1} << 21;
constexpr std::size_t most_set_bytes = std::size_t{256} << 20;

objective read_objective(const json_field& name) {
  if (name.text() == "reg:logistic") return objective::logistic;
  if (const std::optional<objective> goal = find_objective(name.text())) return *goal;
  std::string known;
  for (const objective_names& each : all_objectives)
    known.append(known.empty() ? "" : ", ").append(each.in_xgboost);
  name.refuse(fmt::format("the objective {} is not supported", quote_for_message(name.text())),
              fmt::format("Use one of {}.", known));
}

void read_loss_parameters(const json_field& stored, model::body& contents) {
  const auto numbers = [&](const char* block, const char* key, std::size_t most) {
    const json_field text = stored[block][key];
    std::vector<float> found = text.nested().floats();
    if (found.empty() || found.size() > most ||
        !std::ranges::all_of(found, [](float value) { return std::isfinite(value); }))
      text.fail("is out of range");
    return found;
  };
  if (contents.goal == objective::quantile)
    contents.quantiles = numbers("quantile_loss_param", "quantile_alpha", most_classes);
  if (contents.goal == objective::huber)
    contents.loss_parameter =
        stored.has("pseudo_huber_param") ? numbers("pseudo_huber_param", "huber_slope", 1)[0] : 1;
  if (contents.goal == objective::tweedie)
    contents.loss_parameter = numbers("tweedie_regression_param", "tweedie_variance_power", 1)[0];
}

bool has_attribute(const json_field& learner, const char* name) {
  return learner.has("attributes") && learner["attributes"].has(name);
}

void refuse_other_kinds(const json_field& learner, std::size_t quantiles) {
  if (has_attribute(learner, version_attribute))
    if (const std::size_t version =
            learner["attributes"][version_attribute].parameter(1, INT32_MAX);
        version > format_version)
      learner.refuse(fmt::format("the model has format {}, and this release reads up to {}",
                                 version, format_version),
                     "Use a later release of Twinfold.");
  if (const std::string& name = learner["gradient_booster"]["name"].text();
      name != "gbtree" && name != "dart")
    learner.refuse(fmt::format("the booster {} is not supported", quote_for_message(name)),
                   "Use gbtree or dart.");
  if (const json_field sizes = learner["learner_model_param"];
      sizes.has("num_target") &&
      sizes["num_target"].parameter(0, INT32_MAX) > std::max<std::size_t>(quantiles, 1))
    learner.refuse("the model has several targets, which is not supported",
                   "Train a model for each.");
}

/// One for each feature, or none.
std::vector<std::string> texts_by_feature(const json_field& learner, const char* key,
                                          std::size_t count) {
  if (!learner.has(key) || learner[key].size() == 0) return {};
  if (learner[key].size() != count)
    learner[key].fail(fmt::format("does not list {} features", count));
  return learner[key].texts();
}

std::vector<std::string> read_category_names(const json_field& stored) {
  const std::vector<std::int64_t> values = stored["values"].integers();
  std::vector<std::string> names;
  if (!stored.has("offsets")) {  // The categories were integers.
    for (const std::int64_t value : values) names.push_back(std::to_string(value));
    return names;
  }
  const std::vector<std::int64_t> offsets = stored["offsets"].integers();
  for (std::size_t i = 1; i < offsets.size(); ++i) {
    if (offsets[i - 1] < 0 || offsets[i - 1] > offsets[i] || offsets[i] > std::ssize(values))
      stored["offsets"].at(i).fail("is out of range");
    names.emplace_back(values.begin() + offsets[i - 1], values.begin() + offsets[i]);
  }
  return names;
}

std::vector<feature> read_features(const json_field& learner, const json_field& booster) {
  const std::size_t listed = learner.has("feature_types") ? learner["feature_types"].size() : 0;
  std::vector<feature> features(learner["learner_model_param"]["num_feature"].parameter(
      1, std::max(listed, most_unlisted_features)));
  const auto names = texts_by_feature(learner, "feature_names", features.size());
  const auto types = texts_by_feature(learner, "feature_types", features.size());
  const bool has_categories = booster.has("cats") && booster["cats"]["enc"].size() != 0;
  for (std::size_t i = 0; i < features.size(); ++i) {
    if (!names.empty()) features[i].name = names[i];
    if (has_categories) features[i].categories = read_category_names(booster["cats"]["enc"].at(i));
    features[i].is_categorical =
        !features[i].categories.empty() || (!types.empty() && types[i] == "c");
  }
  return features;
}

std::map<std::size_t, int> read_category_types(const json_field& booster,
                                               std::span<const feature> features) {
  std::map<std::size_t, int> types;
  for (std::size_t i = 0; i < features.size(); ++i) {
    if (features[i].categories.empty()) continue;
    if (const json_field stored = booster["cats"]["enc"].at(i); !stored.has("offsets"))
      types[i] = static_cast<int>(stored["type"].integer());
  }
  return types;
}

std::vector<std::string> read_classes(const json_field& learner, objective goal) {
  if (!is_classifier(goal)) return {};
  const std::size_t count =
      goal == objective::logistic
          ? 2
          : learner["learner_model_param"]["num_class"].parameter(2, most_classes);
  if (!has_attribute(learner, classes_attribute)) return numbered_classes(count);
  const json_field labels = learner["attributes"][classes_attribute].nested();
  if (labels.size() != count) labels.fail(fmt::format("does not list {} classes", count));
  return labels.texts();
}

void read_trees(const json_field& booster, model::body& contents) {
  const std::size_t count = booster["gbtree_model_param"]["num_trees"].parameter(0, INT32_MAX);
  for (const char* key : {"trees", "tree_info"})
    if (booster[key].size() != count)
      booster[key].fail(fmt::format("does not list {} trees", count));
  const std::vector<std::int64_t> outputs = booster["tree_info"].integers();
  std::size_t set_bytes = 0;
  for (std::size_t i = 0; i < count; ++i) {
    if (static_cast<std::size_t>(outputs[i]) >= contents.outputs())
      booster["tree_info"].at(i).fail("is out of range");
    contents.trees.push_back({static_cast<std::uint32_t>(outputs[i]),
                              read_tree(booster["trees"].at(i), contents.features)});
    for (const tree_node& node : contents.trees.back().nodes)
      set_bytes += node.categories.empty() ? 0 : node.categories.back() / 8;
  }
  if (set_bytes > most_set_bytes)
    booster.refuse("the model's sets of categories would take over 256 MiB",
                   "Train it with fewer categories.");
}

/// DART gives each tree a weight.
void fold_in_tree_weights(const json_field& stored, model::body& contents) {
  const std::vector<float> weights = stored.floats();
  if (!weights.empty() && weights.size() != contents.trees.size())
    stored.fail(fmt::format("does not list {} trees", contents.trees.size()));
  for (std::size_t i = 0; i < weights.size(); ++i) {
    for (tree_node& node : contents.trees[i].nodes)
      if (node.is_leaf()) node.value *= weights[i];
    if (!contents.trees[i].is_finite()) stored.fail("is out of range");
  }
}

void read_rounds(const json_field& learner, const json_field& booster, model::body& contents) {
  if (const json_field sizes = booster["gbtree_model_param"]; sizes.has("num_parallel_tree"))
    contents.parallel_trees =
        static_cast<std::uint32_t>(sizes["num_parallel_tree"].parameter(1, 1 << 16));
  if (has_attribute(learner, "best_iteration"))
    contents.rounds_to_best = learner["attributes"]["best_iteration"].parameter(0, INT32_MAX) + 1;
}

std::vector<float> read_intercepts(const json_field& learner, std::size_t outputs) {
  if (!has_attribute(learner, intercepts_attribute)) return std::vector<float>(outputs);
  const json_field stored = learner["attributes"][intercepts_attribute];
  std::vector<float> intercepts = stored.nested().floats();
  if (intercepts.size() != outputs) stored.fail("has the wrong length");
  return intercepts;
}

/// A margin is summed from the base on, so adding that to each output's first tree changes no bit.
void fold_in_base_score(const json_field& stored, model::body& contents) {
  const std::vector<float> scores = stored.nested().floats();
  if (scores.size() != 1 && scores.size() != contents.outputs())
    stored.fail("has the wrong length");
  model::body::stored_base before{scores, contents.intercepts};
  for (std::uint32_t output = 0; output < contents.outputs(); ++output) {
    const float score = scores[scores.size() == 1 ? 0 : output];
    const auto log = [&](float x) {
      if (!(x > 0 && std::isfinite(x))) stored.fail("is out of the objective's range");
      return static_cast<float>(portable_log(x));
    };
    const float margin = contents.goal == objective::logistic ? -log(1 / score - 1)
                         : has_log_link(contents.goal)        ? log(score)
                                                              : score;
    contents.intercepts[output] += margin;
    if (!std::isfinite(contents.intercepts[output])) stored.fail("is out of range");
    if (margin == 0) continue;
    auto first = std::ranges::find(contents.trees, output, &tree::output);
    if (first == contents.trees.end()) first = contents.trees.insert(first, {output, {{}}});
    before.first_trees[first - contents.trees.begin()] = *first;
    first->add_to_leaves(margin);
    if (!first->is_finite()) stored.fail("is out of range");
  }
  if (!before.first_trees.empty()) contents.stored = std::move(before);
}

}  // namespace

model::body read_model(std::string text, const std::string& name) {
  const json_field whole = json_field::parse(std::move(text), name);
  if (!whole.has("learner"))
    whole.refuse("this is JSON, but not a model",
                 "Give a file from `twinfold train`, or from XGBoost's save_model.");
  const json_field learner = whole["learner"];
  model::body contents{.goal = read_objective(learner["objective"]["name"])};
  read_loss_parameters(learner["objective"], contents);
  contents.sorts_quantiles = contents.quantiles.size() > 1 && whole.has("version") &&
                             whole["version"].integers() >= std::vector<std::int64_t>{3, 4};
  refuse_other_kinds(learner, contents.quantiles.size());
  const json_field kind = learner["gradient_booster"];
  const json_field booster = (kind.has("gbtree") ? kind["gbtree"] : kind)["model"];
  contents.features = read_features(learner, booster);
  contents.classes = read_classes(learner, contents.goal);
  contents.category_types = read_category_types(booster, contents.features);
  contents.has_text_classes = has_attribute(learner, text_classes_attribute);
  contents.intercepts = read_intercepts(learner, contents.outputs());
  read_rounds(learner, booster, contents);
  read_trees(booster, contents);
  // XGBoost has moved these from one version to the next.
  if (const json_field& owner = booster.has("weight_drop") ? booster : kind;
      owner.has("weight_drop"))
    fold_in_tree_weights(owner["weight_drop"], contents);
  fold_in_base_score(learner["learner_model_param"]["base_score"], contents);
  return contents;
}

}  // namespace twinfold::trees
