#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include "arrays.hpp"
#include "core/gpu_support.hpp"
#include "trees/model/model_body.hpp"
#include "twinfold/trees/predict.hpp"
#include "twinfold/trees/train.hpp"

namespace twinfold::python {
namespace {

using namespace trees;

using matrix = nb::ndarray<const float, nb::ndim<2>, nb::c_contig>;
using vector = nb::ndarray<const float, nb::ndim<1>, nb::c_contig>;

matrix_view<const float> cells_of(const matrix& given) {
  return {given.data(), given.shape(0), given.shape(1)};
}

/// From a tuple of features, targets, and weights or None.
struct held_examples {
  explicit held_examples(nb::handle given)
      : features(nb::cast<matrix>(given[0], false)), targets(nb::cast<vector>(given[1], false)) {
    if (!given[2].is_none()) weights = nb::cast<vector>(given[2], false);
  }

  examples view() const {
    examples rows{cells_of(features), {targets.data(), targets.size()}};
    if (weights) rows.weights = {weights->data(), weights->size()};
    return rows;
  }

  matrix features;
  vector targets;
  std::optional<vector> weights;
};

train_options train_options_in(const keywords& given) {
  train_options options;
  given.choose<objective>("objective",
                          {{"squared", objective::squared},
                           {"logistic", objective::logistic},
                           {"softmax", objective::softmax},
                           {"poisson", objective::poisson}},
                          options.objective);
  given.read("n_estimators", options.rounds);
  given.read("max_depth", options.max_depth);
  given.read("learning_rate", options.learning_rate);
  given.read("max_bin", options.bins);
  given.read("reg_lambda", options.l2);
  given.read("min_child_weight", options.min_child_weight);
  given.read("gamma", options.min_gain);
  given.read("subsample", options.subsample);
  given.read("colsample_bytree", options.column_sample);
  given.read("random_state", options.seed);
  given.read("early_stopping_rounds", options.early_stopping);
  return options;
}

using feature_list = std::vector<std::pair<std::string, std::optional<std::vector<std::string>>>>;

/// `on_round` is None, or takes each round's training and validation loss.
model fit(nb::handle training, nb::handle validation, const feature_list& features,
          std::vector<std::string> classes, nb::dict parameters, nb::handle on_round,
          stream_handle stream) {
  const keywords given(std::move(parameters));
  train_options options = train_options_in(given);
  if (!on_round.is_none()) {
    options.report_every = 1;
    options.on_round = [on_round](const round_report& report) {
      const nb::gil_scoped_acquire held;
      on_round(report.training_loss, report.validation_loss);
    };
  }

  const held_examples rows(training);
  training_arrays data{.training = rows.view(), .classes = std::move(classes)};
  std::optional<held_examples> held_back;
  if (!validation.is_none()) data.validation = held_back.emplace(validation).view();
  for (const auto& [name, categories] : features)
    data.features.push_back(
        {name, categories.has_value(), categories.value_or(std::vector<std::string>())});

  if (stream)
    return run_where(rows.features, stream, false,
                     [&](const executor& on) { return train(on, data, options).model; });
  const context ctx = given.make_context();
  return without_gil([&] { return train(data, options, ctx).model; });
}

void predict_into(const model& trained, const matrix& features,
                  const nb::ndarray<float, nb::c_contig>& out, bool wants_margins,
                  nb::dict parameters, stream_handle stream) {
  const prediction kind = wants_margins ? prediction::margin : prediction::value;
  const std::span results(out.data(), out.size());
  const keywords given(std::move(parameters));
  const auto predict_on = [&](const executor& on) {
    predict(on, trained, cells_of(features), results, kind);
  };
  if (given.get("through_gpu", false)) {
    const model::body& body = body_of(trained);
    without_gil([&] {
      gpu::require_gpu();
      predict_through_gpu({body.flat, body.outputs(),
                           wants_margins ? objective::squared : body.goal, cells_of(features),
                           results.data()});
    });
  } else if (stream || given.get("threads", 0U) == 0) {
    run_where(features, stream, false, predict_on);
  } else {
    without_gil([&, ctx = given.make_context()] { predict_on(on_cpu(ctx)); });
  }
}

/// Adds what the names of classes and categories do not show.
model with_types(const model& trained, bool has_text_classes,
                 std::map<std::size_t, int> category_types) {
  if (!has_text_classes && category_types.empty()) return trained;
  model::body contents = body_of(trained);
  contents.has_text_classes = has_text_classes;
  contents.category_types = std::move(category_types);
  return model(std::make_shared<const model::body>(std::move(contents)));
}

feature_list features_of(const model& trained) {
  feature_list features;
  for (const feature& each : trained.features())
    features.emplace_back(each.name,
                          each.is_categorical ? std::optional(each.categories) : std::nullopt);
  return features;
}

}  // namespace

void bind_trees(nb::module_& module) {
  const auto any = nb::arg();
  const auto or_none = nb::arg().none();
  module.def("train", fit, any, or_none, any, any, any, or_none, or_none);
  nb::class_<model>(module, "Model")
      .def_static("load",
                  [](nb::handle file) {
                    return without_gil([origin = source_of(file)] { return model::load(origin); });
                  })
      .def("save",
           [](const model& trained, const nb::bytes& path) {
             without_gil([&, name = std::string(view_of(path))] { trained.save(output(name)); });
           })
      .def("to_json",
           [](const model& trained) { return without_gil([&] { return trained.to_json(); }); })
      .def("objective",
           [](const model& trained) { return std::string(name_of(trained.objective())); })
      .def("features", features_of)
      .def("classes", &model::classes)
      .def("has_text_classes",
           [](const model& trained) { return body_of(trained).has_text_classes; })
      .def("with_types", with_types)
      .def("up_to_best_round", up_to_best_round)
      .def("outputs", &model::outputs)
      .def("tree_count", &model::tree_count)
      .def("importance", &model::importance)
      .def("predict", predict_into, any, any, any, any, or_none);
}

}  // namespace twinfold::python
