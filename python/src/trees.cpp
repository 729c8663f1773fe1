#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>

#include "core/gpu_support.hpp"
#include "tree_arrays.hpp"
#include "trees/predict/predictor.hpp"

namespace twinfold::python {
namespace {

using namespace trees;

prediction_request request_in(const keywords& given) {
  using enum prediction;
  prediction_request request;
  given.choose<prediction>(
      "kind",
      {{"value", value}, {"margin", margin}, {"contributions", contributions}, {"leaves", leaves}},
      request.kind);
  const auto rounds = given.get<std::vector<std::size_t>>("iteration_range", {0, 0});
  if (rounds.size() != 2)
    throw usage_error("iteration_range is not a pair", "Give it like (0, 50).");
  request.iteration_range = {rounds[0], rounds[1]};
  return request;
}

void predict_into(const model& trained, nb::handle rows, nb::handle base_margins, nb::handle out,
                  nb::dict parameters, stream_handle stream) {
  const keywords given(std::move(parameters));
  const held_features features(rows);
  const held_items<const float> base(base_margins);
  const held_items<float> results(out);
  prediction_request request = request_in(given);
  request.base_margins = base.view();
  const auto predict_on = [&](const executor& on) {
    features.sparse ? predict_sparse(on, trained, *features.sparse, results.view(), request)
                    : predict(on, trained, features.dense, results.view(), request);
  };
  if (given.get("through_gpu", false) && !features.sparse) {
    without_gil([&] {
      gpu::require_gpu();
      const bool has_base = !request.base_margins.empty();
      predictor(body_of(trained), request.kind, request.iteration_range, has_base)
          .through_gpu({features.dense, has_base ? request.base_margins.data() : nullptr,
                        results.view().data()});
    });
  } else if (stream || given.get("threads", 0U) == 0) {
    run_where(features.array(), stream, false, predict_on);
  } else {
    without_gil([&, ctx = given.make_context()] { predict_on(on_cpu(ctx)); });
  }
}

std::vector<double> importance_of(const model& trained, nb::dict parameters) {
  using enum importance_type;
  importance_type measure = total_gain;
  keywords(std::move(parameters))
      .choose<importance_type>("importance_type",
                               {{"total_gain", total_gain},
                                {"gain", gain},
                                {"total_cover", total_cover},
                                {"cover", cover},
                                {"weight", weight}},
                               measure);
  return trained.importance(measure);
}

/// Adds what the names of classes and categories do not show.
model with_types(const model& trained, bool has_text_classes,
                 std::map<std::size_t, int> category_types) {
  if (!has_text_classes && category_types.empty()) return trained;
  model::body contents = body_of(trained);
  contents.has_text_classes |= has_text_classes;
  contents.category_types.merge(category_types);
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
      .def("first_rounds", first_rounds)
      .def("quantiles", &model::quantiles)
      .def("loss_parameter", [](const model& self) { return body_of(self).loss_parameter; })
      .def("rounds", &model::rounds)
      .def("importance", importance_of)
      .def("results_per_row",
           [](const model& trained, nb::dict parameters) {
             return results_per_row(trained, request_in(keywords(std::move(parameters))));
           })
      .def("predict", predict_into, any, or_none, any, any, or_none);
}

}  // namespace twinfold::python
