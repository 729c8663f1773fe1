#include "trees/data/rereadable_table.hpp"

#include <fmt/format.h>

#include <filesystem>

#include "cluster/collectives.hpp"
#include "formats/jsonl/late_fields.hpp"
#include "formats/plan_table.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::trees {

rereadable_table::rereadable_table(const std::vector<source>& sources, const table_options& options,
                                   const detail::table_hints& hints, communicator& ranks)
    : rows_(open(sources, options, hints, ranks)) {}

std::string rereadable_table::name() const {
  return detail::display_name(plan_of(rows_).sources[0]);
}

table_input rereadable_table::open(std::vector<source> sources, const table_options& options,
                                   const detail::table_hints& hints, communicator& ranks) {
  table_input table(nullptr);
  std::string description;
  detail::fail_together(ranks, [&] {
    if (sources.empty()) throw usage_error("no table was given", "Name at least one file.");
    detail::file_list list = detail::list_files(std::move(sources));
    for (source& origin : list.files) {
      const std::string name = detail::display_name(origin);
      const bool has_size = detail::probe_size(origin).has_value();
      if (ranks.size() > 1 && !origin.data() && !std::filesystem::is_regular_file(origin.name()))
        throw usage_error(fmt::format("ranks cannot share the pipe {}", name),
                          "Save its data to a file that all of them can read.");
      if (!has_size) {
        detail::byte_source pipe(origin);
        origin = source::memory(piped_.emplace_back(detail::read_all(pipe)), name);
      }
      description += fmt::format("{} ", detail::probe_size(origin).value_or(0));
    }
    table = table_input(
        detail::share(jsonl::with_all_fields(plan_of(detail::plan_rows(list, options, hints)))));
    if (table.columns().empty())
      throw input_error({detail::display_name(list.files[0])}, "the table is empty",
                        "Give a header and some rows.");
  });
  detail::check_ranks_agree(
      ranks, fmt::format("{}{}", description, fmt::join(table.columns(), ",")), "input files");
  return table;
}

}  // namespace twinfold::trees
