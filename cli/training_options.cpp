#include "training_options.hpp"

#include <fmt/format.h>

#include <limits>

#include "core/text.hpp"
#include "trees/model/objectives.hpp"
#include "twinfold/io/detail/number_text.hpp"

namespace twinfold::cli {
namespace {

double parse_real(const std::string& flag, std::string_view text) {
  return parse_number(flag, text, std::numeric_limits<double>::lowest(), "a number");
}

template <class Number>
void add_number(option_adder& add, const std::string& flag, const std::string& help,
                Number& target) {
  constexpr bool is_whole = std::is_integral_v<Number>;
  add.value(flag, is_whole ? "N" : "X", fmt::format("{} ({})", help, target),
            [flag, &target](const std::string& text) {
              target = parse_number(flag, text, Number{0},
                                    is_whole ? "a whole number, from 0" : "a number, from 0");
            });
}

void add_number(option_adder& add, const std::string& flag, const std::string& help,
                std::optional<double>& target) {
  add.value(flag, "X", help,
            [flag, &target](const std::string& text) { target = parse_real(flag, text); });
}

void add_switch(option_adder& add, const std::string& flag, const std::string& help, bool& target) {
  add.choice<bool>(flag, {{"true", true}, {"false", false}}, fmt::format("{} ({})", help, target),
                   target);
}

/// A comma list, perhaps in the brackets of XGBoost's spelling.
std::vector<std::string> items_of(std::string_view list) {
  if (list.starts_with('(') && list.ends_with(')')) list = list.substr(1, list.size() - 2);
  std::vector<std::string> items;
  for (const std::string_view item : detail::split(list, ','))
    items.emplace_back(std::string_view(detail::strip_back(detail::strip_front(item, ' '), ' ')));
  return items;
}

void add_constraints(const std::string& list, trees::training_tables& data,
                     trees::train_options& options) {
  for (const std::string& item : items_of(list)) {
    const std::size_t mark = item.find_last_of(":=");
    std::string_view number = std::string_view(item).substr(mark + 1);
    if (number.starts_with('+')) number.remove_prefix(1);
    const int direction = parse_number("--monotone-constraints", number, -1,
                                       "1 or -1 after a column, like area:1,age:-1");
    if (mark == std::string::npos)
      options.monotone_constraints.push_back(direction);
    else
      data.monotone_constraints.emplace_back(item.substr(0, mark), direction);
  }
}

void add_main_options(option_adder add, trees::training_tables& data,
                      trees::train_options& options) {
  std::string names;
  for (const trees::objective_names& each : trees::all_objectives)
    names.append(names.empty() ? "" : ", ").append(each.ours);
  add.value("--objective", "NAME",
            fmt::format("One of {}; by default, inferred from the target", names),
            [&options, names](const std::string& text) {
              options.objective = trees::find_objective(text);
              if (!options.objective) throw_bad_value("--objective", text, "one of " + names);
            });
  add_number(add, "--rounds", "Trees, for each class with softmax", options.rounds);
  add_number(add, "--learning-rate", "Each tree's step", options.learning_rate);
  add.value("--initial-model", "FILE", "Add the rounds to this model's",
            [&](const std::string& path) { options.initial_model = trees::model::load(path); });
  add.value("--validation", "FILE", "Also show the loss on these rows; may repeat",
            [&](const std::string& path) { data.validation.emplace_back(path); });
  add.value("--eval-metric", "NAMES", "Also show these, like auc or ndcg@10; may repeat",
            [&](const std::string& list) {
              std::ranges::move(items_of(list), std::back_inserter(options.eval_metrics));
            });
  add_number(add, "--early-stopping",
             "Stop after N rounds in which the last of those gets no better",
             options.early_stopping);
  add_number(add, "--subsample", "The part of the rows for each round", options.subsample);
  add_number(add, "--column-sample", "The part of the features for each tree",
             options.column_sample);
  add_number(add, "--colsample-bylevel", "The part of those for each depth",
             options.colsample_bylevel);
  add_number(add, "--colsample-bynode", "The part of those for each node",
             options.colsample_bynode);
  add_number(add, "--seed", "For all samples", options.seed);
}

void add_tree_options(option_adder add, trees::training_tables& data,
                      trees::train_options& options) {
  add_number(add, "--max-depth", "Of a tree", options.max_depth);
  add_number(add, "--max-leaves", "Of a tree; 0 is no limit", options.max_leaves);
  add.choice<trees::grow_policy>(
      "--grow-policy",
      {{"depthwise", trees::grow_policy::depthwise}, {"lossguide", trees::grow_policy::lossguide}},
      "Level by level (the default), or best leaf first", options.grow_policy);
  add_number(add, "--bins", "For each feature of numbers, up to 65535", options.bins);
  add_number(add, "--l1", "The penalty on leaves' sizes", options.l1);
  add_number(add, "--l2", "The penalty on their squares", options.l2);
  add_number(add, "--max-delta-step", "The largest leaf, before the learning rate",
             options.max_delta_step);
  add_number(add, "--min-child-weight", "The least sum of hessians in a leaf",
             options.min_child_weight);
  add_number(add, "--min-gain", "What a split must gain", options.min_gain);
  add.value("--monotone-constraints", "LIST",
            "Features that may only raise or lower the result, like area:1,age:-1",
            [&](const std::string& list) { add_constraints(list, data, options); });
  add_number(add, "--max-cat-threshold", "The most categories on a split's smaller side",
             options.max_cat_threshold);
  add_number(add, "--max-cat-to-onehot", "With fewer categories, a split picks one",
             options.max_cat_to_onehot);
}

void add_objective_options(option_adder add, trees::train_options& options) {
  add_number(add, "--base-score", "The prediction before the first tree", options.base_score);
  add_number(add, "--scale-pos-weight", "Logistic's weight for the positive class",
             options.scale_pos_weight);
  add.value("--quantile-alpha", "LIST", "The quantiles to predict (0.5)",
            [&](const std::string& list) {
              options.quantile_alpha.clear();
              for (const std::string& item : items_of(list))
                options.quantile_alpha.push_back(parse_real("--quantile-alpha", item));
            });
  add_number(add, "--huber-slope", "Where Huber's loss turns straight (1)", options.huber_slope);
  add_number(add, "--tweedie-variance-power", "From 1, and below 2 (1.5)",
             options.tweedie_variance_power);
  add.choice<trees::pair_method>(
      "--lambdarank-pair-method",
      {{"topk", trees::pair_method::topk}, {"mean", trees::pair_method::mean}},
      "Compare a query's first rows with all (the default), or draw pairs",
      options.lambdarank_pair_method);
  add_number(add, "--lambdarank-num-pair-per-sample",
             "Those first rows, or the draws for each; 0 is 32 or 1",
             options.lambdarank_num_pair_per_sample);
  add_switch(add, "--lambdarank-normalization", "Damp queries of many pairs",
             options.lambdarank_normalization);
  add_switch(add, "--lambdarank-score-normalization", "Damp pairs that are far apart",
             options.lambdarank_score_normalization);
  add_switch(add, "--ndcg-exp-gain", "A relevance r gains 2^r - 1, and not r",
             options.ndcg_exp_gain);
}

}  // namespace

void add_training_options(CLI::App& parser, trees::training_tables& data,
                          trees::train_options& options) {
  add_main_options({parser, "Training"}, data, options);
  add_tree_options({parser, "Trees"}, data, options);
  add_objective_options({parser, "Objectives"}, options);
}

}  // namespace twinfold::cli
