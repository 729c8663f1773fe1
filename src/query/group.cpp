#include "twinfold/jobs/group.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "cluster/collectives.hpp"
#include "core/text.hpp"
#include "engine/scan/same_input.hpp"
#include "query/bind/filter_pushdown.hpp"
#include "query/bind/where.hpp"
#include "query/query_run.hpp"

namespace twinfold {

using namespace detail;

namespace {

void check_options_agree(const group_options& options, communicator& ranks) {
  const auto& [by, aggregates, table, top, round, where, date_format, sort, limit, exact, sharded,
               let, lookups, timezone, having, per, offset, total, subtotals, pivot] = options;
  packer asked;
  asked(by, top, round, where, date_format, sort, limit, exact, sharded, let, timezone, having, per,
        offset, total, subtotals, pivot);
  for (const auto& [kind, columns] : aggregates) asked(kind, columns);
  for (const lookup& each : lookups) asked(each.table.name(), each.on);
  check_ranks_agree(ranks, asked.bytes(), "options");
}

void check_can_read_again(const input_plan& plan, const group_query::correction& wrong,
                          communicator& ranks) {
  if (is_true_of_any(ranks, !can_read_again(plan)))
    throw input_error({},
                      (wrong.is_for_expression ? "column " : "the input of ") +
                          quote_for_message(wrong.column) +
                          " holds another kind of value than its first rows do",
                      fmt::format("Put {0}number, {0}date or {0}text after the column's name, or "
                                  "give a file, which can be read twice.",
                                  wrong.is_for_expression ? "::" : ":"));
}

table_hints hints_of(const group_options& options, const std::vector<opened_lookup>& lookups,
                     const context& ctx) {
  table_hints hints{std::vector<asked_column>(), ctx.options().temp_dir};
  add_used_columns(options, hints);
  for (const std::string& condition : options.where) add_tested_column(condition, hints);
  for (const lookup& each : options.lookups) add_lookup_keys(each, hints);

  // The names that the query adds are no evidence of where the header is.
  std::vector<std::string> added;
  added.reserve(options.let.size());
  for (const std::string& text : options.let)
    added.push_back(fold_name(expr::split_name(text).name.value_or("")));
  for (const opened_lookup& table : lookups)
    for (const std::string& name : table.plan.all_columns)
      added.insert(added.end(), {fold_name(name), fold_name(table.name + '.' + name)});
  const std::size_t count = hints.columns->size();
  std::erase_if(*hints.columns,
                [&](const asked_column& each) { return each.find_in(added).has_value(); });
  const bool has_expressions =
      std::ranges::count(options.aggregates, aggregate_kind::expression, &aggregate::kind) != 0;
  if (hints.columns->empty() && (count != 0 || has_expressions)) hints.columns.reset();
  return hints;
}

/// Binds a query to its input, without the folders that `where` rules out.
class query_binder {
 public:
  query_binder(std::vector<source> sources, const group_options& options, const run_scope& scope)
      : options_(options), scope_(scope) {
    fail_together(scope.ranks(), [&] {
      for (const lookup& each : options.lookups)
        lookups_.push_back(open_lookup(each, options.table, scope));
    });
    hints_ = hints_of(options, lookups_, scope.ctx());
    all_ = list_files(std::move(sources));
    pruned_ = prune_partitions(all_, options);
    rows_ = rows_of_all(pruned_.kept, options.table, hints_, scope);
  }

  const input_plan& input() const { return plan_of(*rows_); }

  std::shared_ptr<const group_query> bind(const known_types& known) {
    std::shared_ptr<group_query> query;
    fail_together(scope_.ranks(), [&] {
      query = std::make_shared<group_query>(input(), options_, lookups_, known);
    });
    if (has_pruned_wrongly(*query)) {
      pruned_ = {};
      rows_ = rows_of_all(all_, options_.table, hints_, scope_);
      return bind(known);
    }
    if (!lookups_.empty()) fail_together(scope_.ranks(), [&] { query->load_lookups(scope_); });
    return query;
  }

 private:
  /// The files or the query may have such a column themselves, or a condition's value may name one.
  bool has_pruned_wrongly(const group_query& query) const {
    return std::ranges::any_of(pruned_.tested,
                               [&](const std::string& name) {
                                 return input().overrides_partition(name) ||
                                        query.hides_column(name);
                               }) ||
           std::ranges::any_of(pruned_.readings, [&](const auto& reading) {
             return query.reads_as_expression(reading.first) != reading.second;
           });
  }

  const group_options& options_;
  const run_scope& scope_;
  std::vector<opened_lookup> lookups_;
  table_hints hints_;
  file_list all_;
  pruned_files pruned_;
  std::optional<table_input> rows_;
};

report group_in(const run_scope& scope, std::vector<source> sources, const group_options& options) {
  check_options_agree(options, scope.ranks());
  query_binder binder(std::move(sources), options, scope);
  // Where all rows contradict what the first ones seemed to hold, they are read once more.
  for (known_types known;; scope.stats() = {}) {
    const std::shared_ptr<const group_query> query = binder.bind(known);
    query_run run(query, scope);
    if (auto correction = query->check_guesses(run.samples())) {
      check_can_read_again(binder.input(), *correction, scope.ranks());
      known = std::move(correction->types);
      continue;
    }
    std::vector<std::string>& warnings = scope.stats().warnings;
    warnings.insert(warnings.end(), query->warnings().begin(), query->warnings().end());
    run.remark_on_lookups();
    if (!options.where.empty() && !run.has_rows())
      warnings.emplace_back(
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
