#pragma once
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "trees/model/objectives.hpp"
#include "trees/model/tree.hpp"
#include "trees/predict/forest.hpp"
#include "twinfold/trees/model.hpp"

namespace twinfold::trees {

/// Raised only by a change that an older reader would get wrong.
inline constexpr int format_version = 1;
inline constexpr const char* version_attribute = "twinfold_format";
inline constexpr const char* classes_attribute = "twinfold_classes";
inline constexpr const char* text_classes_attribute = "twinfold_text_classes";
inline constexpr const char* intercepts_attribute = "twinfold_intercepts";

/// Floats hold whole numbers exactly up to here.
inline constexpr std::size_t most_categories = std::size_t{1} << 24;
inline constexpr std::size_t most_classes = 10'000;

/// The margins start at 0, since the intercepts are part of the leaves of each output's first tree.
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
  std::optional<std::size_t> rounds_to_best = {};

  std::vector<float> quantiles = {};
  /// XGBoost sorts a row's quantiles from version 3.4 on, so its models from then on do here too.
  bool sorts_quantiles = false;
  /// Huber's slope or Tweedie's power, which XGBoost needs to go on training.
  float loss_parameter = 0;
  /// By output, what its first tree has of the intercept; none where that is not known.
  std::vector<float> intercepts = {};
  /// A model from XGBoost is written with its own base score again, since XGBoost puts a base
  /// margin in the place of that alone.
  struct stored_base {
    std::vector<float> scores;
    std::vector<float> intercepts;                 ///< Without the scores, as are the trees.
    std::map<std::size_t, tree> first_trees = {};  ///< By number.
  };
  std::optional<stored_base> stored = {};
  /// For each output in a round: more than one only in XGBoost's random forests.
  std::uint32_t parallel_trees = 1;

  std::uint32_t outputs() const {
    return static_cast<std::uint32_t>(goal == objective::softmax    ? classes.size()
                                      : goal == objective::quantile ? quantiles.size()
                                                                    : 1);
  }
  std::size_t trees_per_round() const { return std::size_t{outputs()} * parallel_trees; }
};

model make_model(model::body contents);

model first_rounds(const model& trained, std::size_t rounds);
/// Without the trees after `rounds_to_best`.
model up_to_best_round(const model& trained);

/// Whether it is a 64-bit integer, spelled in the one plain way.
bool is_integer_name(const std::string& name);

/// "0", "1" and so on.
std::vector<std::string> numbered_classes(std::size_t count);

std::string write_model(const model::body& contents);
/// Throws input_error, which calls the text `name`.
model::body read_model(std::string text, const std::string& name);

}  // namespace twinfold::trees
