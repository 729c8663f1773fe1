#include "bindings.hpp"
#include "core/text.hpp"
#include "schedule/formats/layer_size.hpp"
#include "twinfold/schedule/comparison.hpp"

namespace twinfold::python {
namespace {

/// Bytes as a number, or as text like "1.5G".
std::optional<std::uint64_t> bytes_in(const nb::dict& given, const char* name) {
  if (!given.contains(name) || given[name].is_none()) return {};
  const nb::object value = given[name];
  const auto size = detail::parse_layer_size(nb::str(value).c_str());
  if (!size) throw_bad_option(name, value, "bytes, like 4096 or '1.5G'");
  return size;
}

layer_kind layer_in(const nb::dict& row) {
  const keywords given(row);
  layer_kind kind{given.get<std::string>("name", "layer")};
  try {
    given.read("count", kind.count);
    given.read("forward", kind.forward);
    given.read("backward_input", kind.backward_input);
    given.read("backward_weight", kind.backward_weight);
    kind.activation = bytes_in(row, "activation").value_or(0);
    kind.kept = bytes_in(row, "kept");
    kind.input = bytes_in(row, "input").value_or(0);
    kind.weights = bytes_in(row, "weights").value_or(0);
    kind.workspace = bytes_in(row, "workspace").value_or(0);
  } catch (const usage_error& fault) {
    throw usage_error("layer " + detail::quote_for_message(kind.name) + ": " + fault.cause(),
                      fault.remedy());
  }
  return kind;
}

/// From a path as bytes, or a list of dicts.
std::vector<layer_kind> layers_in(nb::handle given) {
  if (nb::isinstance<nb::bytes>(given))
    return without_gil([origin = source_of(given)] { return read_layers(origin); });
  std::vector<layer_kind> layers;
  for (const nb::handle row : given) layers.push_back(layer_in(nb::cast<nb::dict>(row)));
  return layers;
}

void read_layer_options(const nb::dict& keywords_given, plan_options& options) {
  const keywords given(keywords_given);
  if (keywords_given.contains("layers")) options.layers = layers_in(keywords_given["layers"]);
  options.memory = bytes_in(keywords_given, "memory");
  given.read("cut", options.cut);
  given.choose<recompute_mode>("recompute",
                               {{"auto", recompute_mode::automatic},
                                {"none", recompute_mode::none},
                                {"all", recompute_mode::all}},
                               options.recompute);
  given.read("recompute_by_stage", options.recompute_by_stage);
  given.choose<plan_trainer>("trainer",
                             {{"any", plan_trainer::any},
                              {"pytorch", plan_trainer::pytorch},
                              {"torchtitan", plan_trainer::torchtitan},
                              {"megatron", plan_trainer::megatron}},
                             options.trainer);
}

plan_options options_in(const nb::dict& keywords_given) {
  const keywords given(keywords_given);
  plan_options options;
  given.read("ranks", options.ranks);
  given.read("microbatches", options.microbatches);
  given.read("forward", options.forward);
  given.read("backward_input", options.backward_input);
  given.read("backward_weight", options.backward_weight);
  if (keywords_given.contains("comm") && nb::isinstance<nb::list>(keywords_given["comm"]))
    given.read("comm", options.link_comm);
  else
    given.read("comm", options.comm);
  given.read("overlapped", options.overlapped);
  given.read("kept_for_weight", options.kept_for_weight);
  given.read("max_activations", options.max_activations);
  given.read("schedule", options.schedule);
  given.choose<placement>("placement",
                          {{"any", placement::any},
                           {"straight", placement::straight},
                           {"v", placement::v},
                           {"looped", placement::looped},
                           {"zigzag", placement::zigzag}},
                          options.placement);
  given.read("stages_per_rank", options.stages_per_rank);
  given.choose<backward_mode>("backward",
                              {{"split", backward_mode::split}, {"fused", backward_mode::fused}},
                              options.backward);
  given.choose<plan_objective>(
      "minimize", {{"makespan", plan_objective::makespan}, {"span", plan_objective::span}},
      options.minimize);
  given.read("effort", options.effort);
  read_layer_options(keywords_given, options);
  return options;
}

template <auto Search>
auto search(const nb::dict& given) {
  nb::dict running;  // Without `memory`, which here is a rank's and not this process's.
  running["threads"] = given["threads"];
  return without_gil([options = options_in(given), ctx = keywords(running).make_context()] {
    return Search(options, ctx);
  });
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
                                       {"torch", plan_format::torch},
                                       {"torchtitan", plan_format::torchtitan},
                                       {"megatron", plan_format::megatron}},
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
                               row.bubble, row.peak_activations, row.fits, row.peak_memory,
                               row.misfit));
  return rows;
}

nb::object baseline_of(const pipeline_plan& made) {
  const std::optional<even_cut_baseline>& even = made.baseline();
  if (!even) return nb::none();
  return nb::make_tuple(even->schedule, even->cut, even->recompute, even->time, even->gain);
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
      .def("cut", &pipeline_plan::cut)
      .def("recompute", &pipeline_plan::recompute)
      .def("peak_memory", &pipeline_plan::peak_memory)
      .def("baseline", baseline_of)
      .def("write_torchtitan",
           [](const pipeline_plan& made, const nb::bytes& path) {
             without_gil([&, file = std::string(view_of(path))] { made.write_torchtitan(file); });
           })
      .def("bound_range", &pipeline_plan::bound_range)
      .def("lower_bound", &pipeline_plan::lower_bound)
      .def("gap", &pipeline_plan::gap);
  bind_writable<plan_comparison>(module, "Comparison")
      .def("searched", [](const plan_comparison& comparison) { return comparison.searched; })
      .def("rows", rows_of);

  module.def("plan", search<plan>);
  module.def("compare_plans", search<compare_plans>);
  module.def("check_plan", [](nb::handle file, const nb::dict& given) {
    return without_gil([origin = source_of(file), options = options_in(given)] {
      return check_plan(origin, options);
    });
  });
  module.def("named_schedules", named_schedules);
}

}  // namespace twinfold::python
