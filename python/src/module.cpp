#include <fmt/format.h>

#include "bindings.hpp"
#include "contexts.hpp"
#include "core/text.hpp"
#include "twinfold/core/devices.hpp"
#include "twinfold/segments/scratch.hpp"

namespace twinfold::python {
namespace {

template <class Kind>
bool is(const error& failure) {
  return dynamic_cast<const Kind*>(&failure) != nullptr;
}

void raise(const error& failure) {
  const nb::module_ errors = nb::module_::import_("twinfold._errors");
  const nb::str message = to_str(failure.what());
  nb::object raised;
  if (const auto* input = dynamic_cast<const input_error*>(&failure))
    raised =
        errors.attr("input_error")(message, to_str(failure.cause()), to_str(input->where().file),
                                   input->where().line, input->where().character);
  else
    raised = errors.attr(is<usage_error>(failure)    ? "UsageError"
                         : is<device_error>(failure) ? "DeviceError"
                         : is<output_error>(failure) ? "OutputError"
                                                     : "Error")(message);
  PyErr_SetObject(raised.type().ptr(), raised.ptr());
}

void translate(const std::exception_ptr& thrown, void* /*payload*/) {
  try {
    std::rethrow_exception(thrown);
  } catch (const error& failure) {
    raise(failure);
  }
}

nb::tuple describe_devices() {
  const device_list found = without_gil(find_devices);
  nb::list gpus;
  for (const gpu_info& gpu : found.gpus)
    gpus.append(nb::make_tuple(gpu.name, gpu.architecture, gpu.memory_bytes, gpu.problem));
  return nb::make_tuple(found.cpu.threads, found.cpu.vector_instructions, gpus, found.why_no_gpu);
}

}  // namespace

void run_signal_handlers() {
  const nb::gil_scoped_acquire held;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

nb::str to_str(std::string_view text) {
  return nb::steal<nb::str>(
      PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "backslashreplace"));
}

source source_of(nb::handle given) {
  if (nb::isinstance<nb::bytes>(given)) return std::string(view_of(nb::borrow<nb::bytes>(given)));
  return source::memory(view_of(nb::cast<nb::bytes>(given[0])), nb::cast<std::string>(given[1]));
}

void throw_bad_option(const char* name, nb::handle value, const std::string& wanted) {
  throw usage_error(fmt::format("{} cannot be {}", name, nb::repr(value).c_str()),
                    fmt::format("Give it {}.", wanted));
}

nb::handle keywords::find(const char* name) const {
  const nb::handle value = PyDict_GetItemString(given_.ptr(), name);
  return value && !value.is_none() ? value : nb::handle();
}

void keywords::read_size(const char* name, std::size_t& into) const {
  const nb::handle value = find(name);
  if (!value || nb::try_cast(value, into)) return;
  const auto size = detail::parse_size(nb::str(value).c_str());
  if (!size) throw_bad_option(name, value, "bytes, like 4096, '64K' or '2G'");
  into = *size;
}

context keywords::make_context(std::optional<int> home_gpu) const {
  context_options options;
  choose<device>("device",
                 {{"auto", device::automatic},
                  {"cpu", device::cpu},
                  {"gpu", device::gpu},
                  {"cuda", device::gpu},
                  {"both", device::both}},
                 options.device);
  read("threads", options.threads);
  read("gpu_share", options.gpu_share);
  read_size("chunk_size", options.chunk_size);
  read_size("memory", options.memory);
  read_size("gpu_memory", options.gpu_memory);
  if (const auto folder = get<nb::bytes>("temp_dir"); folder.is_valid())
    options.temp_dir = view_of(folder);
  return kept_context(std::move(options), home_gpu.value_or(0));
}

}  // namespace twinfold::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param)
  using namespace twinfold::python;
  nb::register_exception_translator(translate);
  module.attr("version") = TWINFOLD_VERSION;
  module.def("devices", describe_devices);
  module.def("release_memory", [] {
    release_contexts();
    twinfold::release_scratch();
  });
  bind_plans(module);
  bind_reports(module);
  bind_segments(module);
  bind_tables(module);
  bind_trees(module);
  bind_tree_training(module);
}
