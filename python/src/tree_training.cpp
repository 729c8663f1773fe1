#include <nanobind/stl/pair.h>

#include <deque>

#include "cluster/collectives.hpp"
#include "tree_arrays.hpp"
#include "trees/train/scored_set.hpp"

namespace twinfold::python {
namespace {

using namespace trees;

/// From a tuple of features and targets, and then weights, base margins and queries, or None.
struct held_examples {
  explicit held_examples(nb::handle given)
      : features(given[0]),
        targets(given[1]),
        weights(given[2]),
        base_margins(given[3]),
        queries(given[4]) {}

  examples view() const {
    return {features.dense,  targets.view(),      weights.view(),
            features.sparse, base_margins.view(), queries.view()};
  }

  held_features features;
  held_items<const float> targets;
  held_items<const float> weights;
  held_items<const float> base_margins;
  held_items<const std::int64_t> queries;
};

train_options train_options_in(const keywords& given) {
  train_options options;
  options.objective = find_objective(given.get<std::string>("objective"));
  given.read("n_estimators", options.rounds);
  given.read("max_depth", options.max_depth);
  given.read("learning_rate", options.learning_rate);
  given.read("max_bin", options.bins);
  given.read("reg_alpha", options.l1);
  given.read("reg_lambda", options.l2);
  given.read("min_child_weight", options.min_child_weight);
  given.read("gamma", options.min_gain);
  given.read("subsample", options.subsample);
  given.read("colsample_bytree", options.column_sample);
  given.read("colsample_bylevel", options.colsample_bylevel);
  given.read("colsample_bynode", options.colsample_bynode);
  given.read("random_state", options.seed);
  given.read("max_delta_step", options.max_delta_step);
  given.read("max_leaves", options.max_leaves);
  given.choose<grow_policy>(
      "grow_policy", {{"depthwise", grow_policy::depthwise}, {"lossguide", grow_policy::lossguide}},
      options.grow_policy);
  given.read("monotone_constraints", options.monotone_constraints);
  given.read("scale_pos_weight", options.scale_pos_weight);
  given.read("base_score", options.base_score);
  given.read("max_cat_threshold", options.max_cat_threshold);
  given.read("max_cat_to_onehot", options.max_cat_to_onehot);
  given.read("quantile_alpha", options.quantile_alpha);
  given.read("huber_slope", options.huber_slope);
  given.read("tweedie_variance_power", options.tweedie_variance_power);
  given.choose<pair_method>("lambdarank_pair_method",
                            {{"topk", pair_method::topk}, {"mean", pair_method::mean}},
                            options.lambdarank_pair_method);
  given.read("lambdarank_num_pair_per_sample", options.lambdarank_num_pair_per_sample);
  given.read("lambdarank_normalization", options.lambdarank_normalization);
  given.read("lambdarank_score_normalization", options.lambdarank_score_normalization);
  given.read("ndcg_exp_gain", options.ndcg_exp_gain);
  given.read("eval_metric", options.eval_metrics);
  return options;
}

/// Only for the length of a call.
template <class T>
nb::object lent_array(std::span<T> items) {
  return nb::cast(nb::ndarray<nb::numpy, T, nb::ndim<1>>(items.data(), {items.size()}),
                  nb::rv_policy::reference);
}

void add_callbacks(nb::handle gradients, nb::handle after_round, train_options& options) {
  if (!gradients.is_none())
    options.custom_gradients = [gradients](std::span<const float> margins, std::span<float> first,
                                           std::span<float> second) {
      const nb::gil_scoped_acquire held;
      gradients(lent_array(margins), lent_array(first), lent_array(second));
    };
  if (after_round.is_none()) return;
  options.after_round = [after_round](unsigned /*round*/, std::span<const validation_scores> sets) {
    const nb::gil_scoped_acquire held;
    nb::list all;
    for (const validation_scores& each : sets) {
      nb::dict metrics;
      for (const metric_value& measured : each.metrics)
        metrics[measured.name.c_str()] = measured.value;
      all.append(nb::make_tuple(metrics, lent_array(each.margins)));
    }
    return nb::cast<bool>(after_round(all));
  };
}

/// `sets` has the training rows, and then each validation set. Returns warnings too.
std::pair<model, std::vector<std::string>> fit(const nb::list& sets, const feature_list& features,
                                               std::vector<std::string> classes,
                                               nb::dict parameters, std::optional<model> initial,
                                               nb::handle gradients, nb::handle after_round,
                                               stream_handle stream) {
  const keywords given(std::move(parameters));
  train_options options = train_options_in(given);
  options.initial_model = std::move(initial);
  add_callbacks(gradients, after_round, options);

  std::deque<held_examples> held;
  for (const nb::handle each : sets) held.emplace_back(each);
  training_arrays data{.training = held[0].view(), .classes = std::move(classes)};
  for (std::size_t i = 1; i < held.size(); ++i) data.other_validation.push_back(held[i].view());
  for (const auto& [name, categories] : features)
    data.features.push_back(
        {name, categories.has_value(), categories.value_or(std::vector<std::string>())});

  train_result result =
      stream ? run_where(held[0].features.array(), stream, false,
                         [&](const executor& on) { return train(on, data, options); })
             : without_gil([&, ctx = given.make_context()] { return train(data, options, ctx); });
  return {std::move(result.model), std::move(result.stats.warnings)};
}

/// The last metric of `parameters`, of rows whose base margins are their scores.
double measure_ranking(nb::handle rows, nb::dict parameters) {
  const train_options options = train_options_in(keywords(std::move(parameters)));
  const held_examples held(rows);
  const model::body ranker{.goal = objective::rank_ndcg, .intercepts = {0}};
  const training_run run{on_cpu(), options, detail::or_alone(nullptr), ranker};
  const std::vector<metric> asked = asked_metrics(ranker.goal, options);
  const auto reader = make_cpu_reader(run.host);
  scored_set scored(run, *reader, held.view(), "scored");
  scored.follow_model(*reader);
  return scored.measure(asked.empty() ? own_metric(ranker.goal, options) : asked.back()).value;
}

}  // namespace

void bind_tree_training(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("train", fit, any, any, any, any, or_none, or_none, or_none, or_none);
  module.def("measure_ranking", measure_ranking);
  module.def("objective_names", [] {
    std::vector<std::pair<std::string, std::string>> names;
    names.reserve(all_objectives.size());
    for (const objective_names& each : all_objectives)
      names.emplace_back(each.ours, each.in_xgboost);
    return names;
  });
}

}  // namespace twinfold::python
