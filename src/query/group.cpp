#include "twinfold/jobs/group.hpp"

#include <algorithm>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/clock.hpp"
#include "engine/scan/same_input.hpp"
#include "query/bind/group_query.hpp"
#include "query/map/map_groups.hpp"

namespace twinfold {

using namespace detail;

namespace {

std::shared_ptr<const group_query> plan_query(std::vector<source> sources,
                                              const group_options& options,
                                              const run_scope& scope) {
  const auto& [by, aggregates, table, top, round, where, date_format, sort, limit] = options;
  packer asked;
  asked(by, top, round, where, date_format, sort, limit);
  for (const auto& [kind, columns] : aggregates) asked(kind, columns);
  check_ranks_agree(scope.ranks(), asked.bytes(), "options");

  const table_input rows =
      rows_of_all(std::move(sources), table, scope.budget().longest_record(), scope.ranks());
  std::shared_ptr<const group_query> query;
  fail_together(scope.ranks(), [&] { query = std::make_shared<const group_query>(rows, options); });
  return query;
}

}  // namespace

report group(std::vector<source> sources, const group_options& options, const context& ctx) {
  const run_scope scope(ctx);
  const auto query = plan_query(std::move(sources), options, scope);
  const bool has_tallies = !query->tallies().columns.empty();
  // Only a sort by key brings the repeats of a key together.
  const repeated_keys repeats =
      has_tallies || query->order().is_usual() ? repeated_keys::allowed : repeated_keys::none;
  const std::optional<plain_group_job> plain = query->plain_job();
  group_set groups = plain ? map_groups(*plain, query->rows(), repeats, scope)
                           : map_groups(query->job(), query->rows(), repeats, scope);
  statistics& stats = scope.stats();
  for (phase_statistics& each : stats.phases)
    if (each.phase == "map" && each.device == device::cpu)
      each.records += query->rows_screened_out();
  if (!options.where.empty() && total_of(scope.ranks(), groups.size) == 0)
    stats.warnings.emplace_back(
        "no row meets the conditions of --where. Text must match exactly, in its case and spaces.");

  if (const stopwatch reducing; has_tallies) {
    groups = reduce_tallies(std::move(groups), query->job(), query->tallies(), scope);
    stats.phases.push_back(
        {.phase = "reduce", .seconds = reducing.seconds(), .groups = groups.size});
  }
  const stopwatch ordering;
  const std::size_t size = groups.size;
  table_parts parts = group_rows(std::move(groups), query->maker(), query->order(),
                                 query->missing_markers(), scope);
  stats.phases.push_back({.phase = "order", .seconds = ordering.seconds(), .groups = size});
  return report(std::make_shared<const report_body>(
      report_body{scope, query, scope.conclude(), query->columns(), std::move(parts)}));
}

}  // namespace twinfold
