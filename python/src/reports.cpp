// `group` and `count`.
#include <nanobind/stl/pair.h>

#include "formats/arrow/result_table.hpp"
#include "tables.hpp"
#include "twinfold/jobs/count.hpp"
#include "twinfold/jobs/group.hpp"

namespace twinfold::python {
namespace {

using text_pairs = std::vector<std::pair<std::string, std::string>>;

void read_delimiter(const keywords& given, table_options& options) {
  const auto text = given.get<std::optional<std::string>>("delimiter");
  if (!text) return;
  if (*text == "space")
    options.split_at_blanks = true;
  else if (*text == "tab" || *text == "\\t")
    options.delimiter = '\t';
  else if (text->size() == 1)
    options.delimiter = text->front();
  else
    throw_bad_option("delimiter", to_str(*text), "one ASCII character, tab or space");
}

table_options table_options_in(const keywords& given) {
  table_options options;
  read_delimiter(given, options);
  given.choose<bool>("quote", {{"double", true}, {"none", false}}, options.quoting);
  options.header = !given.get("no_header", false);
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
  return options;
}

aggregate_kind aggregate_named(const std::string& name) {
  using enum aggregate_kind;
  constexpr std::pair<std::string_view, aggregate_kind> kinds[] = {
      {"sum", sum},
      {"mean", mean},
      {"min", min},
      {"max", max},
      {"median", median},
      {"quantile", quantile},
      {"var", variance},
      {"stddev", standard_deviation},
      {"first", first},
      {"last", last},
      {"count_distinct", count_distinct}};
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

nb::tuple describe(const statistics& stats) {
  nb::list phases;
  for (const phase_statistics& each : stats.phases)
    phases.append(nb::make_tuple(each.phase, each.device == device::gpu ? "gpu" : "cpu",
                                 each.seconds, each.bytes, each.records, each.pairs, each.groups));
  return nb::make_tuple(phases, stats.bare_rows, stats.bad_rows, to_list(stats.first_bad_rows),
                        to_list(stats.warnings), to_list(stats.detected), stats.gpu_problem);
}

/// Returns the table, or None where it went to a file; the statistics; and the columns that were
/// read of a stream. `inputs` are as `source_of` takes them, or else one capsule and a name.
nb::tuple run(const nb::list& inputs, const keywords& given, arrow::result_options result,
              const std::function<report(std::vector<source>, const context&)>& make_report) {
  std::vector<source> sources;
  std::shared_ptr<arrow::stream_source> stream;
  for (const nb::handle input : inputs) {
    if (nb::isinstance<nb::tuple>(input) && nb::isinstance<nb::capsule>(input[0])) {
      const auto name = nb::cast<std::string>(input[1]);
      stream = std::make_shared<arrow::stream_source>(reader_of(input[0], name), zone_offset);
      sources.emplace_back(stream, name);
    } else {
      sources.push_back(source_of(input));
    }
  }
  result.source = stream.get();
  given.read("exact", result.is_exact);
  for (const auto& [name, format] : given.get<text_pairs>("key_types"))
    result.key_types.emplace_back(name, arrow::type(format));
  std::optional<std::string> path;
  if (const auto name = given.get<nb::bytes>("output"); name.is_valid()) path = view_of(name);
  const std::optional<format> chosen = format_in(given);
  const context ctx = given.make_context();

  std::optional<shared_table> table;
  const statistics stats = without_gil([&] {
    std::optional<output> destination;
    if (path) destination.emplace(*path, chosen);
    report found = make_report(std::move(sources), ctx);
    if (destination)
      found.write(std::move(*destination));
    else
      table = {std::make_shared<const arrow::table>(table_of(found, result))};
    return found.stats();
  });
  return nb::make_tuple(table, describe(stats),
                        stream ? stream->columns_used() : std::vector<std::size_t>());
}

nb::tuple run_group(const nb::list& inputs, nb::dict keywords_given) {
  const keywords given(std::move(keywords_given));
  group_options options{.table = table_options_in(given)};
  given.read("by", options.by);
  for (const auto& [name, columns] : given.get<text_pairs>("aggregates"))
    options.aggregates.push_back({aggregate_named(name), columns});
  given.read("where", options.where);
  given.read("date_format", options.date_format);
  given.read("round", options.round);
  read_order(given, options);
  return run(inputs, given,
             {.round = options.round,
              .date_format = options.date_format,
              .missing = options.table.missing},
             [&](std::vector<source> sources, const context& ctx) {
               return group(std::move(sources), options, ctx);
             });
}

nb::tuple run_count(const nb::list& inputs, nb::dict keywords_given) {
  const keywords given(std::move(keywords_given));
  count_options options;
  given.read("words", options.words);
  given.read("ignore_case", options.ignore_case);
  given.read("strip_punctuation", options.strip_punctuation);
  given.read("encoding", options.text.encoding);
  read_order(given, options);
  return run(inputs, given, {.counts_texts = true},
             [&](std::vector<source> sources, const context& ctx) {
               return count(std::move(sources), options, ctx);
             });
}

}  // namespace

void bind_reports(nb::module_& module) {
  module.def("group", run_group);
  module.def("count", run_count);
  module.def("format_of", [](nb::handle capsule) {
    const auto* schema =
        static_cast<const arrow::c_schema*>(PyCapsule_GetPointer(capsule.ptr(), "arrow_schema"));
    if (schema == nullptr) throw nb::python_error();
    return std::string(schema->dictionary != nullptr ? "?" : schema->format);
  });
}

}  // namespace twinfold::python
