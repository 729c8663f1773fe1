#include "query/cpu/first_fault.hpp"

#include "query/bind/date_formats.hpp"

namespace twinfold::cpu {

using namespace detail;

namespace {

struct row_checker {
  const column_batch& batch;
  const cell_rules& rules;
  std::size_t row;

  void check_number(std::uint32_t column, bool text_would_do) const {
    if (batch.columns[column].is_null(row)) return;
    const std::int32_t scale = batch.columns[column].number(row).scale;
    if (scale == fixed_point::out_of_range)
      throw column_fault{row, column, "that number is out of range",
                         "A number may have up to 1000 digits, and an exponent from -400 to 400."};
    if (scale == fixed_point::invalid)
      throw column_fault{row, column, "that is not a number",
                         text_would_do
                             ? "Correct the cell, or declare it with --missing. If the column does "
                               "not hold numbers, put :text or :date after its name."
                             : "Correct the cell. If that text marks a missing value, declare it "
                               "with --missing."};
  }

  void check_date(column_input input) const {
    const column_view& values = batch.columns[input.column];
    if (date_time date; rules.is_missing(values, row) || rules.read(values, input, row, date))
      return;
    if (input.units_per_day != 0)
      throw column_fault{row, input.column, "its year is not from 0 to 9999", ""};
    if (input.is_clock)
      throw column_fault{
          row, input.column, "that is not a time of day, like 9:30",
          "Correct the cell, declare it with --missing, or put :text after the column's name."};
    throw column_fault{row, input.column,
                       rules.format().empty() ? "that is not an ISO date, like 2026-01-31"
                                              : "that is not a date in the form of --date-format",
                       date_remedy(values.cell(row), rules.format())};
  }
};

}  // namespace

void check_rows(const group_query& query, const column_batch& placed, computed_columns& computed) {
  const column_batch batch = computed.compute_all(placed);
  expr::evaluator& values = computed.values();
  const row_filter filter = query.filter();
  const state_layout& layout = query.layout();
  for (std::size_t row = 0; row < batch.rows; ++row) {
    const row_checker checker{batch, filter.rules, row};
    const condition* blamed = nullptr;
    if (filter.judge(batch.columns, row, blamed) == row_filter::verdict::fails) continue;
    const auto check_value = [&](expr::node_id node) {
      if (expr::is_fault(values.evaluate(node)[row])) throw values.blame(node, row);
    };
    for (const bound_lookup& each : query.lookups()) check_value(each.partners());
    if (const auto test = query.row_test()) {
      check_value(*test);
      if (!expr::is_true(values.evaluate(*test)[row])) continue;
    }
    for (const expr::computed_column& each : query.computed()) check_value(each.node);
    if (blamed != nullptr)
      blamed->kind == condition::test::number ? checker.check_number(blamed->column, false)
                                              : checker.check_date(*blamed);
    for (const key_column& key : query.keys())
      if (key.part.is_date()) checker.check_date(key);
    for (const collected_input& input : layout.collected())
      if (input.is_numbers) checker.check_number(input.values.column, false);
    for (const folded_input& input : layout.numbers())
      checker.check_number(input.column, !input.is_summed());
    for (const pick_aggregate& pick : layout.picks())
      if (pick.ranked == pick_aggregate::ranking::earliest ||
          pick.ranked == pick_aggregate::ranking::latest)
        checker.check_date(
            {.column = pick.column, .is_clock = pick.shows == pick_aggregate::shown::clock});
  }
}

}  // namespace twinfold::cpu
