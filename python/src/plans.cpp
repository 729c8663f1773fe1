#include "bindings.hpp"
#include "twinfold/schedule/comparison.hpp"

namespace twinfold::python {
namespace {

plan_options options_in(const keywords& given) {
  plan_options options;
  given.read("ranks", options.ranks);
  given.read("microbatches", options.microbatches);
  given.read("forward", options.forward);
  given.read("backward_input", options.backward_input);
  given.read("backward_weight", options.backward_weight);
  given.read("comm", options.comm);
  given.read("kept_for_weight", options.kept_for_weight);
  given.read("max_activations", options.max_activations);
  given.read("schedule", options.schedule);
  given.choose<placement>(
      "placement",
      {{"any", placement::any}, {"straight", placement::straight}, {"v", placement::v}},
      options.placement);
  given.choose<plan_objective>(
      "minimize", {{"makespan", plan_objective::makespan}, {"span", plan_objective::span}},
      options.minimize);
  given.read("effort", options.effort);
  return options;
}

template <auto Search>
auto search(nb::dict keywords_given) {
  const keywords given(std::move(keywords_given));
  return without_gil(
      [options = options_in(given), ctx = given.make_context()] { return Search(options, ctx); });
}

plan_format format_named(const nb::str& name) {
  nb::dict given;
  given["format"] = name;
  plan_format chosen{};
  keywords(given).choose<plan_format>("format",
                                      {{"table", plan_format::table},
                                       {"json", plan_format::json},
                                       {"svg", plan_format::svg},
                                       {"trace", plan_format::trace},
                                       {"torch", plan_format::torch}},
                                      chosen);
  return chosen;
}

template <class Written>
nb::class_<Written> bind_writable(nb::module_& module, const char* name) {
  return nb::class_<Written>(module, name)
      .def("to_string",
           [](const Written& self, const nb::str& format) {
             return without_gil(
                 [&, chosen = format_named(format)] { return self.to_string(chosen); });
           })
      .def("write", [](const Written& self, const nb::bytes& path, const nb::str& format) {
        without_gil([&, file = std::string(view_of(path)), chosen = format_named(format)] {
          self.write(output(file), chosen);
        });
      });
}

nb::list ops_of(const pipeline_plan& made, int rank) {
  constexpr const char* kinds[] = {"forward", "backward_input", "backward_weight", "backward"};
  nb::list ops;
  for (const plan_op& op : made.ops(rank))
    ops.append(nb::make_tuple(kinds[static_cast<int>(op.kind)], op.stage, op.microbatch, op.start,
                              op.end));
  return ops;
}

nb::list rows_of(const plan_comparison& comparison) {
  nb::list rows;
  for (const compared_plan& row : comparison.rows)
    rows.append(nb::make_tuple(row.schedule, row.placement, row.obstacle, row.makespan, row.span,
                               row.bubble, row.peak_activations, row.fits));
  return rows;
}

}  // namespace

void bind_plans(nb::module_& module) {
  bind_writable<pipeline_plan>(module, "Plan")
      .def("ranks", [](const pipeline_plan& made) { return made.options().ranks; })
      .def("microbatches", [](const pipeline_plan& made) { return made.options().microbatches; })
      .def("stage_ranks", &pipeline_plan::stage_ranks)
      .def("placement", &pipeline_plan::placement_name)
      .def("ops", ops_of)
      .def("makespan", &pipeline_plan::makespan)
      .def("span", &pipeline_plan::span)
      .def("bubble", &pipeline_plan::bubble)
      .def("peak_activations", &pipeline_plan::peak_activations)
      .def("lower_bound", &pipeline_plan::lower_bound)
      .def("gap", &pipeline_plan::gap);
  bind_writable<plan_comparison>(module, "Comparison")
      .def("searched", [](const plan_comparison& comparison) { return comparison.searched; })
      .def("rows", rows_of);

  module.def("plan", search<plan>);
  module.def("compare_plans", search<compare_plans>);
  module.def("check_plan", [](nb::handle file, nb::dict given) {
    return without_gil(
        [origin = source_of(file), options = options_in(keywords(std::move(given)))] {
          return check_plan(origin, options);
        });
  });
  module.def("named_schedules", named_schedules);
}

}  // namespace twinfold::python
