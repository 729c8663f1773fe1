#include "twinfold/jobs/group.hpp"

#include <algorithm>
#include <utility>

#include "core/clock.hpp"
#include "core/context_state.hpp"
#include "jobs/map/map_groups.hpp"
#include "jobs/query/group_query.hpp"

namespace twinfold {

using namespace detail;

report group(std::vector<source> sources, const group_options& options, const context& ctx) {
  const table_input table = rows(std::move(sources), options.table);
  const auto query = std::make_shared<const group_query>(table, options);
  const bool has_tallies = !query->tallies().columns.empty();
  // Only a sort by key brings the repeats of a key together.
  const repeated_keys repeats =
      has_tallies || query->order().is_usual() ? repeated_keys::allowed : repeated_keys::none;
  const std::optional<plain_group_job> plain = query->plain_job();
  group_set groups = plain ? map_groups(*plain, query->rows(), repeats, ctx)
                           : map_groups(query->job(), query->rows(), repeats, ctx);
  for (phase_statistics& each : groups.stats.phases)
    if (each.phase == "map" && each.device == device::cpu)
      each.records += query->rows_screened_out();
  if (groups.size == 0 && !options.where.empty())
    groups.stats.warnings.emplace_back(
        "no row meets the conditions of --where. Text must match exactly, in its case and spaces.");

  thread_pool& threads = context_state::of(ctx).threads();
  const auto end_phase = [&groups](const char* name, const stopwatch& clock) {
    groups.stats.phases.push_back(
        {.phase = name, .seconds = clock.seconds(), .groups = groups.size});
  };
  if (const stopwatch reducing; has_tallies) {
    groups = reduce_tallies(groups, query->job(), query->tallies(), threads);
    end_phase("reduce", reducing);
  }
  const stopwatch ordering;
  table_parts parts =
      group_rows(groups, query->maker(), query->order(), query->missing_markers(), threads);
  end_phase("order", ordering);
  return report(std::make_shared<const report_body>(
      report_body{ctx, query, std::move(groups), query->columns(), std::move(parts)}));
}

}  // namespace twinfold
