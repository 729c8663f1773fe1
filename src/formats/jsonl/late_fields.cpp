#include "formats/jsonl/late_fields.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/text.hpp"
#include "formats/csv/chunk_queue.hpp"
#include "formats/jsonl/open_lines.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::jsonl {

using namespace detail;

namespace {

std::vector<std::string> list_fields(input_plan plan) {
  constexpr std::size_t range_size = 1 << 20;
  plan.first.bytes.reset();
  std::erase_if(plan.sources, [](const source& each) { return !probe_size(each); });
  plan.selected.clear();
  chunk_queue queue(plan);
  field_reader reader({}, true);
  std::vector<char> space(queue.space_for(range_size));
  std::string overflow;
  while (const std::optional<chunk> part = queue.take(space, overflow)) {
    reader.read({part->text.data(), part->text.size()},
                [](const bad_line& /*is_reported_in_its_turn*/) { return true; });
    if (reader.names_met().size() > most_columns)
      throw input_error({part->origin.source->bytes->name()},
                        fmt::format("it has more fields than the limit of {}", most_columns),
                        "Select those that are wanted by name.");
  }
  return leaves_among(reader.names_met());
}

}  // namespace

input_plan with_all_fields(input_plan plan) {
  if (!plan.unlisted_fields) return plan;
  const std::set<std::string> listed(plan.all_columns.begin(), plan.all_columns.end());
  plan.unlisted_fields->complete_once([&] {
    std::vector<std::string> names = list_fields(plan);
    std::erase_if(names, [&](const std::string& name) { return listed.contains(name); });
    return names;
  });
  std::ranges::copy(std::exchange(plan.unlisted_fields, nullptr)->all(),
                    std::back_inserter(plan.all_columns));
  plan.select_listed(plan.all_columns.size());
  return plan;
}

void check_fields_met(const input_plan& plan, const std::vector<std::string>& met) {
  if (met.empty()) return;
  std::set<std::string> known(met.begin(), met.end());
  known.insert(plan.first.columns.begin(), plan.first.columns.end());
  for (const partition_column& each : plan.partitions) known.insert(each.described.name);
  for (const std::size_t column : plan.selected)
    if (!known.contains(plan.all_columns[column]))
      column_index({known.begin(), known.end()}, display_name(plan.sources[0]),
                   column_index::no_line)
          .throw_unknown(plan.all_columns[column]);
}

}  // namespace twinfold::jsonl
