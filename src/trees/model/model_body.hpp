#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trees/model/tree.hpp"
#include "trees/predict/forest.hpp"
#include "twinfold/trees/model.hpp"

namespace twinfold::trees {

/// Raised only by a change that an older reader would get wrong.
inline constexpr int format_version = 1;
inline constexpr const char* version_attribute = "twinfold_format";
inline constexpr const char* classes_attribute = "twinfold_classes";
inline constexpr const char* text_classes_attribute = "twinfold_text_classes";

/// Floats hold whole numbers exactly up to here.
inline constexpr std::size_t most_categories = std::size_t{1} << 24;
inline constexpr std::size_t most_classes = 10'000;

inline bool is_classifier(objective goal) {
  return goal == objective::logistic || goal == objective::softmax;
}

/// There is no intercept: it is part of the leaves of each output's first tree.
struct model::body {
  trees::objective goal = objective::squared;
  std::vector<feature> features = {};
  std::vector<std::string> classes = {};
  std::vector<tree> trees = {};
  forest flat = {};  ///< Set by `make_model`.

  /// The classes look like numbers or flags, but were given as text.
  bool has_text_classes = false;
  /// By feature, for categories that were integers: XGBoost's number for their type.
  std::map<std::size_t, int> category_types = {};
  /// Where XGBoost's early stopping has kept trees beyond its best round.
  std::optional<std::size_t> best_tree_count = {};

  std::uint32_t outputs() const {
    return goal == objective::softmax ? static_cast<std::uint32_t>(classes.size()) : 1;
  }
};

model make_model(model::body contents);

/// Without the trees after `best_tree_count`.
model up_to_best_round(const model& trained);

/// "0", "1" and so on.
std::vector<std::string> numbered_classes(std::size_t count);

std::string write_model(const model::body& contents);
/// Throws input_error, which calls the text `name`.
model::body read_model(std::string text, const std::string& name);

}  // namespace twinfold::trees
