#include "engine/scan/map_input.hpp"

#include <numeric>
#include <utility>

#include "cluster/collectives.hpp"
#include "cluster/watch.hpp"
#include "engine/result_body.hpp"
#include "engine/scan/frame_splits.hpp"
#include "engine/scan/input_split.hpp"
#include "formats/jsonl/late_fields.hpp"

namespace twinfold::detail {
namespace {

using mapping = std::function<statistics(split_source&)>;

std::exception_ptr watch_mapping(split_source& records, const mapping& map, communicator& ranks,
                                 statistics& stats) {
  return watch_work(
      ranks, [&] { stats = map(records); },
      [&] { records.fail(std::make_exception_ptr(stopped_by_other_rank())); });
}

statistics map_result(const result_body& earlier, const run_scope& scope, const mapping& map,
                      std::optional<plain_order> keys) {
  if (scope.is_alone()) return map(*splits_of_result(earlier, scope.state(), keys, 0));
  communicator& ranks = scope.ranks();
  const std::vector<std::size_t> sizes = gather_values(ranks, earlier.size());
  const std::size_t first = std::reduce(sizes.data(), sizes.data() + ranks.rank());
  std::unique_ptr<split_source> records;
  fail_together(ranks, [&] { records = splits_of_result(earlier, scope.state(), keys, first); });
  statistics stats;
  throw_first_failure(ranks, watch_mapping(*records, map, ranks, stats));
  return stats;
}

/// Each rank has the whole frame, or all footers, and maps its share of the rows.
statistics map_frame(const input_plan& plan, context_state& ctx, communicator& ranks,
                     const mapping& map) {
  frame_share share{ranks.rank(), ranks.size()};
  std::unique_ptr<split_source> records;
  fail_together(ranks, [&] { records = splits_of_frame(plan, ctx, share); });
  if (ranks.size() == 1) return map(*records);
  statistics stats;
  const std::exception_ptr failure = watch_mapping(*records, map, ranks, stats);
  throw_first_failure(ranks, failure, static_cast<std::int64_t>(share.first_bad_row));
  check_ranks_agree(ranks, packed(share.rows, plan.typed()->names()),
                    plan.is_parquet() ? "input files" : "frames");
  stats.bad_rows = total_of(ranks, stats.bad_rows);
  stats.first_bad_rows = gather_lists(ranks, stats.first_bad_rows);
  stats.first_bad_rows.resize(std::min(stats.first_bad_rows.size(), source_log::most_named));
  return stats;
}

}  // namespace

statistics map_sources(const job_input& input, context_state& ctx, communicator& ranks,
                       const mapping& map) {
  if (input.plan->typed() != nullptr) return map_frame(*input.plan, ctx, ranks, map);
  std::optional<input_plan> completed;
  if (input.plan->unlisted_fields)
    fail_together(ranks, [&] { completed = jsonl::with_all_fields(*input.plan); });
  const input_plan& plan = completed ? *completed : *input.plan;
  if (ranks.size() == 1) {
    const auto records = splits_of_sources(plan, input.kept, ctx);
    statistics stats = map(*records);
    jsonl::check_fields_met(plan, records->fields_met());
    return stats;
  }
  input_split split(plan, ranks);
  for (;;) {
    source_logs logs;
    std::unique_ptr<split_source> records;
    fail_together(ranks,
                  [&] { records = splits_of_sources(plan, nullptr, ctx, split.share(), &logs); });
    statistics stats;
    if (!split.check(watch_mapping(*records, map, ranks, stats))) continue;
    if (plan.is_json()) jsonl::check_fields_met(plan, gather_lists(ranks, records->fields_met()));
    stats.bare_rows = total_of(ranks, stats.bare_rows);
    split.add_logs_of_all(logs, stats);
    return stats;
  }
}

void map_input(const job_input& records, const run_scope& scope, const mapping& map,
               std::optional<plain_order> keys) {
  statistics found = records.earlier != nullptr
                         ? map_result(*records.earlier, scope, map, keys)
                         : map_sources(records, scope.state(), scope.ranks(), map);
  statistics& stats = scope.stats();
  if (stats.phases.empty()) {
    stats = std::move(found);
    return;
  }
  for (const phase_statistics& each : found.phases)
    if (each.phase != "start" || stats.of("start", device::gpu).seconds == 0)
      stats.phases.push_back(each);
  if (!found.gpu_problem.empty()) stats.gpu_problem = found.gpu_problem;
}

}  // namespace twinfold::detail
