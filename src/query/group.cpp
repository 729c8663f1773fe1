#include "twinfold/jobs/group.hpp"

#include <algorithm>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/text.hpp"
#include "engine/scan/same_input.hpp"
#include "query/bind/filter_pushdown.hpp"
#include "query/query_run.hpp"

namespace twinfold {

using namespace detail;

namespace {

void check_options_agree(const group_options& options, communicator& ranks) {
  const auto& [by, aggregates, table, top, round, where, date_format, sort, limit, exact, sharded] =
      options;
  packer asked;
  asked(by, top, round, where, date_format, sort, limit, exact, sharded);
  for (const auto& [kind, columns] : aggregates) asked(kind, columns);
  check_ranks_agree(ranks, asked.bytes(), "options");
}

void check_can_read_again(const input_plan& plan, const std::string& column, communicator& ranks) {
  if (is_true_of_any(ranks, !can_read_again(plan)))
    throw input_error({},
                      "the input of " + quote_for_message(column) +
                          " holds another kind of value than its first rows do",
                      "Put :number, :date or :text after the column's name, or give a file, which "
                      "can be read twice.");
}

table_hints hints_of(const group_options& options, const context& ctx) {
  table_hints hints{std::vector<asked_column>(), ctx.options().temp_dir};
  add_used_columns(options, hints);
  for (const std::string& condition : options.where) add_tested_column(condition, hints);
  return hints;
}

/// Without the folders that `where` rules out, unless the files have such a column themselves.
table_input open_wanted(file_list all, const group_options& options, const run_scope& scope) {
  const table_hints hints = hints_of(options, scope.ctx());
  if (auto [kept, tested] = prune_partitions(all, options); !tested.empty()) {
    table_input rows = rows_of_all(std::move(kept), options.table, hints, scope);
    if (std::ranges::none_of(tested, [&](const std::string& name) {
          return plan_of(rows).overrides_partition(name);
        }))
      return rows;
  }
  return rows_of_all(std::move(all), options.table, hints, scope);
}

report group_in(const run_scope& scope, std::vector<source> sources, const group_options& options) {
  check_options_agree(options, scope.ranks());
  const table_input rows = open_wanted(list_files(std::move(sources)), options, scope);
  // Where all rows contradict what the first ones seemed to hold, they are read once more.
  for (known_types known;; scope.stats() = {}) {
    std::shared_ptr<const group_query> query;
    fail_together(scope.ranks(), [&] {
      query = std::make_shared<const group_query>(plan_of(rows), options, known);
    });
    query_run run(query, scope);
    if (auto correction = query->check_guesses(run.samples())) {
      check_can_read_again(plan_of(rows), correction->column, scope.ranks());
      known = std::move(correction->types);
      continue;
    }
    if (!options.where.empty() && !run.has_rows())
      scope.stats().warnings.emplace_back(
          "no row meets the conditions of --where. Text must match exactly, in its case and "
          "spaces.");
    return std::move(run).finish();
  }
}

}  // namespace

report group(std::vector<source> sources, const group_options& options, const context& ctx) {
  const run_scope scope(ctx);
  return scope.together([&] { return group_in(scope, std::move(sources), options); });
}

}  // namespace twinfold
