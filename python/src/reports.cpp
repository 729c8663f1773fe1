// `group`, `count` and `describe`.
#include <nanobind/stl/pair.h>

#include "arrays.hpp"
#include "formats/arrow/frame_source.hpp"
#include "formats/bytes/destination.hpp"
#include "formats/csv/delimiter_name.hpp"
#include "frames.hpp"
#include "tables.hpp"
#include "twinfold/jobs/count.hpp"
#include "twinfold/jobs/describe.hpp"
#include "twinfold/jobs/group.hpp"

namespace twinfold::python {
namespace {

using text_pairs = std::vector<std::pair<std::string, std::string>>;

table_options table_options_in(const keywords& given) {
  table_options options;
  const auto delimiter = given.get<std::optional<std::string>>("delimiter");
  if (delimiter && !detail::set_delimiter(*delimiter, options))
    throw_bad_option("delimiter", to_str(*delimiter), detail::delimiter_names);
  given.choose<bool>("quote", {{"double", true}, {"none", false}}, options.quoting);
  given.choose<escape_style>("escape",
                             {{"backslash", escape_style::backslash}, {"none", escape_style::none}},
                             options.escape);
  const auto header = given.get<std::optional<bool>>("header");
  options.header = header.value_or(true) && !given.get("no_header", false);
  options.detect_header = !header;
  given.choose<unnamed_column>("unnamed",
                               {{"first", unnamed_column::first}, {"last", unnamed_column::last}},
                               options.unnamed);
  given.read("encoding", options.encoding);
  given.read("skip", options.skip);
  given.read("skip_footer", options.skip_footer);
  given.read("comment", options.comment);
  given.read("ragged", options.ragged);
  given.read("trim", options.trim);
  given.read("skip_bad_rows", options.skip_bad_rows);
  given.choose<decimal_mark>(
      "decimal", {{"point", decimal_mark::point}, {"comma", decimal_mark::comma}}, options.decimal);
  given.read("symbol", options.symbol);
  given.read("missing", options.missing);
  given.read("allow_missing_columns", options.allow_missing_columns);
  given.read("names", options.names);
  given.choose<log_format>(
      "log", {{"common", log_format::common}, {"combined", log_format::combined}}, options.log);
  return options;
}

aggregate_kind aggregate_named(const std::string& name) {
  using enum aggregate_kind;
  constexpr std::pair<std::string_view, aggregate_kind> kinds[] = {
      {"sum", sum},         {"mean", mean},
      {"min", min},         {"max", max},
      {"median", median},   {"quantile", quantile},
      {"var", variance},    {"stddev", standard_deviation},
      {"first", first},     {"last", last},
      {"largest", largest}, {"smallest", smallest},
      {"agg", expression},  {"count_distinct", count_distinct}};
  for (const auto& [spelled, kind] : kinds)
    if (spelled == name) return kind;
  return count;
}

void read_order(const keywords& given, auto& options) {
  given.read("sort", options.sort);
  given.read("limit", options.limit);
  given.read("top", options.top);
}

nb::list to_list(const std::vector<std::string>& texts) {
  nb::list made;
  for (const std::string& text : texts) made.append(to_str(text));
  return made;
}

nb::tuple to_tuple(const statistics& stats) {
  nb::list phases;
  for (const phase_statistics& each : stats.phases)
    phases.append(nb::make_tuple(each.phase, each.device == device::gpu ? "gpu" : "cpu",
                                 each.seconds, each.bytes, each.records, each.pairs, each.groups));
  return nb::make_tuple(phases, stats.bare_rows, stats.bad_rows, to_list(stats.first_bad_rows),
                        to_list(stats.warnings), to_list(stats.detected), stats.gpu_problem);
}

/// `inputs` is a frame, or a list of what `source_of` takes. A frame on a GPU sets `home_gpu`.
std::vector<source> sources_in(nb::handle inputs, std::optional<int>& home_gpu) {
  std::vector<source> sources;
  if (nb::isinstance<nb::list>(inputs)) {
    for (const nb::handle input : inputs) sources.push_back(source_of(input));
  } else {
    arrow::table_access access = access_to(inputs);
    if (access.place) home_gpu = access.place->device;
    sources.push_back(
        frame_source(std::move(access), nb::cast<std::string>(inputs.attr("name")), zone_offset));
  }
  return sources;
}

/// Returns the table, or None where it went to a file, and the statistics.
nb::tuple run(nb::handle inputs, const keywords& given,
              const std::function<report(std::vector<source>, const context&)>& make_report) {
  std::optional<int> home_gpu;
  std::vector<source> sources = sources_in(inputs, home_gpu);
  const bool plots = given.get("plot", false);
  arrow::result_options result;
  given.read("exact", result.is_exact);
  for (const auto& [name, format] : given.get<text_pairs>("key_types"))
    result.key_types.emplace_back(name, arrow::column_type(format));
  std::optional<std::string> path;
  if (const auto name = given.get<nb::bytes>("output"); name.is_valid()) path = view_of(name);
  const std::optional<format> chosen = format_in(given);
  const context ctx = given.make_context(home_gpu);

  std::optional<shared_table> table;
  const statistics stats = without_gil([&] {
    const device_scope there(home_gpu.value_or(0), home_gpu ? stream_handle(0) : std::nullopt,
                             false);
    std::optional<output> destination;
    if (path) destination.emplace(*path, chosen);
    if (destination && plots) check_can_plot(destination_of(*destination));
    report found = make_report(std::move(sources), ctx);
    if (destination)
      plots ? found.plot(std::move(*destination)) : found.write(std::move(*destination));
    statistics all = found.stats();
    if (!destination) table.emplace(to_arrow(body_of(found), result, all));
    return all;
  });
  return nb::make_tuple(table, to_tuple(stats));
}

nb::tuple run_group(nb::handle inputs, nb::dict keywords_given) {
  const keywords given(std::move(keywords_given));
  group_options options{.table = table_options_in(given)};
  given.read("by", options.by);
  for (const auto& [name, columns] : given.get<text_pairs>("aggregates"))
    options.aggregates.push_back({aggregate_named(name), columns});
  given.read("where", options.where);
  given.read("date_format", options.date_format);
  given.read("round", options.round);
  given.read("exact", options.exact);
  given.read("let", options.let);
  given.read("timezone", options.timezone);
  given.read("having", options.having);
  given.read("per", options.per);
  given.read("offset", options.offset);
  given.read("total", options.total);
  given.read("subtotals", options.subtotals);
  given.read("pivot", options.pivot);
  for (const auto& [table, keys] :
       given.get<std::vector<std::pair<nb::handle, std::string>>>("lookups")) {
    std::optional<int> home_gpu;
    options.lookups.push_back({sources_in(table, home_gpu).at(0), keys});
  }
  read_order(given, options);
  return run(inputs, given, [&](std::vector<source> sources, const context& ctx) {
    return group(std::move(sources), options, ctx);
  });
}

nb::tuple run_count(nb::handle inputs, nb::dict keywords_given) {
  const keywords given(std::move(keywords_given));
  count_options options;
  given.read("words", options.words);
  given.read("ignore_case", options.ignore_case);
  given.read("strip_punctuation", options.strip_punctuation);
  given.read("encoding", options.text.encoding);
  read_order(given, options);
  return run(inputs, given, [&](std::vector<source> sources, const context& ctx) {
    return count(std::move(sources), options, ctx);
  });
}

nb::tuple run_describe(nb::handle inputs, nb::dict keywords_given) {
  const keywords given(std::move(keywords_given));
  describe_options options{.table = table_options_in(given)};
  given.read("date_format", options.date_format);
  return run(inputs, given, [&](std::vector<source> sources, const context& ctx) {
    return describe(std::move(sources), options, ctx);
  });
}

}  // namespace

void bind_reports(nb::module_& module) {
  module.def("group", run_group);
  module.def("count", run_count);
  module.def("describe", run_describe);
  module.def("format_of", [](nb::handle capsule) {
    const auto* schema =
        static_cast<const arrow::c_schema*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_schema"));
    if (schema == nullptr) throw nb::python_error();
    return std::string(schema->dictionary != nullptr ? "?" : schema->format);
  });
}

}  // namespace twinfold::python
