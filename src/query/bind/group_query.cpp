#include "query/bind/group_query.hpp"

#include <algorithm>
#include <utility>

#include "query/bind/filter_pushdown.hpp"
#include "query/bind/where.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {

group_query::group_query(input_plan table, const group_options& options,
                         std::vector<opened_lookup> lookups, const known_types& known)
    : whole_(std::move(table)),
      own_rules_(options, whole_.typed() == nullptr),
      zone_(options.timezone),
      scope_(finder_, program_, known.for_expressions),
      types_(known.for_aggregates),
      checks_guesses_(types_.empty()),
      round_(options.round),
      is_exact_(options.exact),
      is_sharded_(options.sharded) {
  try {
    add_columns(options, std::move(lookups));
    add_conditions(options.where);
    std::vector<asked_key> keys = read_keys("--by", options.by, scope_);
    if (!options.pivot.empty()) {
      const std::vector<asked_key> spread = read_keys("--pivot", {options.pivot}, scope_);
      if (spread.size() != 1)
        throw usage_error("--pivot takes one key",
                          "Join several into one, as in \"a || '-' || b\".");
      keys.push_back(spread[0]);
    }
    const std::vector<asked_aggregate> asked = read_aggregates(options.aggregates, scope_);
    guess_missing_types(asked);
    for (const asked_key& key : keys) add_key(key);
    bind_result(
        options, asked,
        {scope_, keys, columns_, [this](const asked_aggregate& each) { add_aggregate(each); }},
        shape_);
  } catch (const expr::refusal& why) {
    throw usage_error(why.cause, why.remedy);
  }
  if (aggregates_.empty())
    add_aggregate({aggregate_kind::count, 0, "count"});  // A state needs a word.
  for (const std::size_t position : scope_.checked())
    sampled_columns_.push_back(finder_.request(position, column_form::text));
  narrow_input();
}

group_query::group_query(input_plan texts, const count_options& options)
    : whole_(std::move(texts)),
      own_rules_({}, whole_.typed() == nullptr),
      scope_(finder_, program_),
      sorts_by_bytes_(true),
      is_sharded_(options.sharded) {
  add_counted_text(options);
  add_aggregate({aggregate_kind::count, 0, "count"});
  shape_.columns = columns_;
  shape_.outputs = {{0}};
  shape_.order = resolve_order({options.sort, options.limit, options.top}, keys_.size(), columns_);
  if (shape_.order.columns.empty()) shape_.order.columns = {{keys_.size(), true}};
  narrow_input();
}

group_query::group_query(input_plan table, const group_options& reading)
    : whole_(std::move(table)),
      own_rules_(reading, whole_.typed() == nullptr),
      scope_(finder_, program_),
      narrowed_(whole_),
      keys_{{{0}, {}, false}, {{1}}},
      aggregates_{count_aggregate(layout_.count_rows())} {}

// A look-up's key may be a `--let` column, and one of those may use what a look-up has added.
void group_query::add_columns(const group_options& options, std::vector<opened_lookup> lookups) {
  auto next = options.let.begin();
  const auto can_define = [&](const std::string& text) {
    const auto parsed = expr::try_parse("", expr::split_name(text).rest);
    return parsed && std::ranges::all_of(parsed->names(), [&](const std::string& name) {
             return finder_.has_name(name);
           });
  };
  for (std::size_t i = 0; i < lookups.size(); ++i) {
    while (next != options.let.end() && can_define(*next)) scope_.define(*next++);
    lookups_.emplace_back(std::move(lookups[i]), options.lookups[i].on, scope_);
  }
  while (next != options.let.end()) scope_.define(*next++);
}

// No column has been computed yet, so those of `filter` have the same places in the input's
// batches.
void group_query::add_conditions(const std::vector<std::string>& conditions) {
  where_binder binder(scope_, filter_);
  for (const std::string& each : conditions) expression_conditions_.push_back(binder.add(each));
  filtered_.emplace(finder_);
  row_test_ = binder.rest();
  if (row_test_) filter_.require(finder_.request_computed(*row_test_, false));
}

void group_query::load_lookups(const run_scope& scope) {
  for (bound_lookup& each : lookups_)
    std::ranges::move(each.load(scope), std::back_inserter(finder_.warnings));
}

std::string group_query::why_only_cores() const {
  const bool lists_cells =
      std::ranges::any_of(layout_.collected(), &collected_input::keeps_repeats);
  return lookups_.empty() && !lists_cells && expr::allocate_registers(program_, computed_)
             ? ""
             : "the query has a look-up, or an expression or aggregate that only the cores can do";
}

void group_query::narrow_input() {
  narrowed_ = finder_.narrowed();
  for (expr::node_id id = 0; id < program_.size(); ++id)
    needs_positions_ |= program_[id].does == expr::op::position;
  for (const pick_aggregate& pick : layout_.picks())
    needs_positions_ |= pick.ranked <= pick_aggregate::ranking::last;
  for (std::uint32_t place = 0; const auto [position, form] : finder_.requests()) {
    if (column_finder::is_added(position))
      computed_.push_back({place, static_cast<expr::node_id>(position - column_finder::first_added),
                           form == column_form::text});
    else
      input_places_.push_back(place);
    ++place;
  }
  const row_filter conditions = filter();
  if (conditions.conditions.empty()) return;
  sample_filter_.tests_column.resize(narrowed_.requests.size());
  if (!finder_.is_empty())
    for (const condition& each : conditions.conditions)
      sample_filter_.tests_column[each.column] = true;
  sample_filter_.may_want = [conditions](const column_view* columns, std::size_t row) {
    const condition* blamed = nullptr;
    return conditions.judge(columns, row, blamed) != row_filter::verdict::fails;
  };
  sample_filter_.may_pass = [conditions](std::size_t column, const column_bounds& bounds) {
    return may_pass(conditions, column, bounds);
  };
  narrowed_.filter = &sample_filter_;
}

}  // namespace twinfold::detail
