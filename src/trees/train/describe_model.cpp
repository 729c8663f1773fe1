#include "trees/train/describe_model.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "cluster/collectives.hpp"
#include "core/text.hpp"
#include "trees/loss_parameters.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {
namespace {

matrix_view<const float> targets_of(const training_arrays& data) {
  return {data.training.targets.data(), data.training.targets.size(), 1};
}

objective infer_objective(const training_arrays& data, array_reader& reader, communicator& ranks) {
  if (!data.classes.empty())
    return data.classes.size() > 2 ? objective::softmax : objective::logistic;
  if (detail::is_true_of_any(ranks, !data.training.queries.empty())) return objective::rank_ndcg;
  const cell_rule binary{0, 1, true};
  const bool has_other = reader.find_bad_cell(targets_of(data), {&binary, 1}).has_value();
  return detail::is_true_of_any(ranks, has_other) ? objective::squared : objective::logistic;
}

std::size_t count_numbered_classes(const training_arrays& data, array_reader& reader,
                                   communicator& ranks) {
  const std::vector<std::uint32_t> summary =
      reader.sort(targets_of(data), {0, 1})->summarise({.steps = 1, .most_distinct = 0});
  const float top = summary_layout::present(summary.data()) == 0
                        ? 0
                        : value_of(summary[summary_layout::quantiles]);
  const float last = std::clamp(top, 1.0F, static_cast<float>(most_classes - 1));
  return detail::greatest_of(ranks, static_cast<std::size_t>(last)) + 1;
}

void check_classes(const model::body& made) {
  const std::size_t count = made.classes.size();
  const std::size_t most = made.goal == objective::softmax    ? most_classes
                           : made.goal == objective::logistic ? 2
                                                              : 0;
  if (count == 1 || count > most)
    throw usage_error(
        fmt::format("{} cannot be trained with {} class{}", name_of(made.goal), count,
                    count == 1 ? "" : "es"),
        fmt::format("Logistic needs 2, softmax from 2 to {}, and the others none.", most_classes));
}

/// Whether `now` is `before`, perhaps with more categories after its own.
bool extends(const feature& now, const feature& before) {
  return now.is_categorical == before.is_categorical &&
         (now.name.empty() || before.name.empty() || now.name == before.name) &&
         std::ranges::mismatch(before.categories, now.categories).in1 == before.categories.end();
}

model::body go_on_from(const model::body& initial, const model::body& asked) {
  const auto require = [](bool holds, const std::string& difference) {
    if (!holds)
      throw usage_error(fmt::format("the initial model {}", difference),
                        "Go on with the objective, the classes and the features that it has.");
  };
  require(initial.goal == asked.goal, fmt::format("has the objective {}", name_of(initial.goal)));
  require(initial.classes == asked.classes,
          fmt::format("has the classes {}", detail::quote_for_message(fmt::format(
                                                "{}", fmt::join(initial.classes, ", ")))));
  require(initial.quantiles == asked.quantiles,
          fmt::format("has the quantiles {}", fmt::join(initial.quantiles, ", ")));
  require(initial.parallel_trees == 1, "is a random forest");
  require(initial.features.size() == asked.features.size(),
          fmt::format("has {}", detail::counted(initial.features.size(), "feature")));
  model::body made = initial;
  for (std::size_t i = 0; i < made.features.size(); ++i) {
    require(extends(asked.features[i], made.features[i]),
            fmt::format("has another feature at index {}", i));
    made.features[i].categories = asked.features[i].categories;
    if (!std::ranges::all_of(made.features[i].categories, is_integer_name))
      made.category_types.erase(i);
  }
  made.loss_parameter = asked.loss_parameter;
  made.rounds_to_best.reset();
  return made;
}

}  // namespace

model::body describe_model(const training_arrays& data, const train_options& options,
                           array_reader& reader) {
  communicator& ranks = detail::or_alone(options.ranks);
  const model::body* initial = options.initial_model ? &body_of(*options.initial_model) : nullptr;
  model::body made{.goal = options.objective    ? *options.objective
                           : initial != nullptr ? initial->goal
                                                : infer_objective(data, reader, ranks),
                   .features = data.features,
                   .classes = data.classes};
  made.features.resize(data.training.features.width);
  if (is_classifier(made.goal) && made.classes.empty())
    made.classes = initial != nullptr && !initial->classes.empty() ? initial->classes
                   : made.goal == objective::logistic
                       ? numbered_classes(2)
                       : numbered_classes(count_numbered_classes(data, reader, ranks));
  check_classes(made);
  if (made.goal == objective::quantile)
    for (const double alpha : quantiles_of(options))
      made.quantiles.push_back(static_cast<float>(alpha));
  if (made.goal == objective::huber)
    made.loss_parameter = static_cast<float>(huber_slope_of(options));
  if (made.goal == objective::tweedie)
    made.loss_parameter = static_cast<float>(tweedie_power_of(options));
  made.intercepts.resize(made.outputs());
  return initial != nullptr ? go_on_from(*initial, made) : made;
}

}  // namespace twinfold::trees
