#include "query/bind/result_shape.hpp"

#include "query/bind/output_scope.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::detail {
namespace {

void check_shape(const result_shape& shape, std::size_t keys) {
  const std::size_t row_keys = keys - (shape.has_pivot ? 1 : 0);
  if (shape.has_total && row_keys == 0)
    throw usage_error("--total needs a key to put its label in",
                      "Give --by, or leave --total out: with no key, the one row is the total.");
  if (shape.has_subtotals && row_keys < 2)
    throw usage_error("--subtotals needs two keys or more",
                      "Give --by more columns, or give --total instead.");
  if (shape.has_subtotals && shape.asked.top && shape.order.per == 0)
    throw usage_error("with --subtotals, --top needs --per",
                      "Give --per the first key, for the largest within each of its values.");
  if (shape.has_pivot && !shape.lists.empty())
    throw usage_error("--pivot cannot go with --largest or --smallest",
                      "Make its key one of --by instead.");
  for (std::size_t i = 0; shape.has_subtotals && i < shape.order.per; ++i)
    if (shape.order.columns[i].column != i)
      throw usage_error("with --subtotals, --per must name the first keys, in their order",
                        "Put its keys first in --by.");
}

}  // namespace

void set_computed_type(output_column& shown, expr::value_type type, const expr::value_facts& facts,
                       const std::string& zone) {
  constexpr int microseconds = 6;
  shown.source = {"", expr::column_type_of(type, facts, zone)};
  shown.is_number = type == expr::value_type::number;
  shown.unit_shift = type >= expr::value_type::timestamp ? microseconds : 0;
}

void bind_result(const group_options& options, const std::vector<asked_aggregate>& asked,
                 const grouped_columns& grouped, result_shape& shape) {
  const std::size_t keys = grouped.keys.size();
  shape.columns = grouped.columns;
  output_scope scope(grouped, shape, options.timezone);
  for (const asked_aggregate& each : asked) scope.add_output(each);
  std::vector<expr::node_id> tests;
  tests.reserve(options.having.size());
  for (const std::string& text : options.having)
    tests.push_back(scope.bind_test(expr::parse("--having", text)));
  if (!tests.empty()) shape.having = scope.build().join(expr::op::both, tests);
  shape.is_computed = shape.having || std::ranges::any_of(asked, [](const asked_aggregate& each) {
                        return each.expression.has_value();
                      });

  shape.has_total = options.total;
  shape.has_subtotals = options.subtotals;
  shape.has_pivot = !options.pivot.empty();
  shape.asked = {options.sort, options.limit, options.top, options.offset, options.per};
  asked_order known = shape.asked;
  if (shape.has_pivot && !known.top) known.sort.clear();
  shape.order = resolve_order(known, keys, shape.columns);
  check_shape(shape, keys);
  for (std::size_t i = 0; i < keys; ++i) {
    output_column& key = shape.columns[i];
    key.has_totals = (i == 0 ? shape.has_total : shape.has_subtotals) &&
                     key.source.values.is_text() && !key.dictionary && !key.key_type;
  }
}

}  // namespace twinfold::detail
