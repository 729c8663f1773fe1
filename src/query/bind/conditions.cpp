#include "query/bind/conditions.hpp"

#include <optional>
#include <tuple>

#include "query/bind/plain_condition.hpp"
#include "query/expr/time_functions.hpp"

namespace twinfold::detail {
namespace {

using test = condition::test;

/// A list compares numbers or dates where all its values are such, and otherwise text.
test kind_of_all(const std::vector<read_value>& values) {
  const auto is_date = [](test kind) { return kind == test::day || kind == test::instant; };
  test kind = values[0].kind;
  for (const read_value& value : values)
    if (value.kind != kind)
      kind = is_date(kind) && is_date(value.kind) ? test::instant : test::text;
  return kind;
}

/// A month like 2026-01, or a year, as its first day or its last.
std::optional<read_value> edge_of_period(const std::string& text, bool is_last) {
  date_time date;
  const bool is_month = read_date(text + "-01", {}, date);
  if ((!is_month && !read_date(text + (is_last ? "-12-01" : "-01-01"), {}, date)) || date.has_time)
    return std::nullopt;
  if (is_last) date.day = date.days_in_month();
  return read_value{test::day, {}, {}, date};
}

/// A text as a value of what its column holds.
std::optional<read_value> read_as(column_content holds, const std::string& written,
                                  std::uint8_t accepted, const cell_rules& rules) {
  using enum column_content;
  if (const number_text number = scan_number(written);
      (holds == numbers || holds == nothing) && number.status == number_status::valid)
    return number_value(to_fixed_point(written, number), written);
  date_time date;
  if ((holds == clocks || holds == nothing) && read_clock(written, date))
    return read_value{test::instant, {}, {}, date, true};
  if (holds == clocks || holds == column_content::text ||
      (holds == numbers && rules.unix_units() == 0))
    return std::nullopt;
  if (read_date(written, rules.format(), date)) return read_value{test::instant, {}, {}, date};
  return edge_of_period(
      written, accepted == condition::greater || accepted == (condition::less | condition::equal));
}

/// A time with no offset is one that the clocks of `--timezone` show, or else of its column's zone.
void place_in_zone(date_time& time, const column_type& type, const column_finder& columns) {
  if (columns.rules().zone.is_set()) {
    columns.rules().zone.place(time);
  } else if (!time.has_offset && !type.zone.empty()) {
    const std::int64_t local = time.local_seconds();
    const auto zone = std::make_unique<zone_offsets>(type.zone, columns.zones());
    time.offset_minutes = static_cast<int>((local - utc_of(local, *zone)) / 60);
  }
}

column_input input_for(const read_value& value, test kind, std::size_t position,
                       column_finder& columns) {
  if (value.is_clock)
    return {.column = columns.request(position, column_form::text), .is_clock = true};
  switch (kind) {
    case test::number: return {columns.request(position, column_form::number)};
    case test::day: return columns.request_dates(position, column_form::local_time);
    case test::instant: return columns.request_dates(position, column_form::stored);
    case test::missing: return {columns.request(position, column_form::stored)};
    default: return {columns.request(position, column_form::text)};
  }
}

/// The test that compares a column as that node reads it.
std::optional<test> test_of(const expr::node& column, std::uint8_t accepted,
                            const cell_rules& rules) {
  using enum expr::time_reading;
  if (column.does == expr::op::number_column && column.parameter == 0) return test::number;
  if (column.does == expr::op::text_column && accepted == condition::equal) return test::text;
  if (column.does != expr::op::time_column) return std::nullopt;
  const auto reading = static_cast<expr::time_reading>(column.parameter);
  if (reading == day) return test::day;
  const bool is_instant =
      reading >= instant ||
      (reading == local && column.input.units_per_day != 0 && !rules.zone.is_set());
  return is_instant ? std::optional(test::instant) : std::nullopt;
}

}  // namespace

bool filter_plan::add(const condition_parser& parser, std::size_t position, const comparison& how,
                      std::string_view right, input_scope& scope) {
  column_finder& columns = scope.columns();
  const cell_rules& rules = columns.rules();
  const field& described = columns.field_at(position);
  condition added{{}, how.takes == operand::none ? test::missing : test::contains, how.accepted};
  std::vector<value_text> written;
  if (how.takes != operand::none) written = parser.values(right, how.takes == operand::list);
  if (how.asks_order() && described.is_ordered) {
    try {
      const std::size_t place = expr::place_among(scope.order_of(position), written[0].text);
      append({{columns.request(position, column_form::place)}, test::number, how.accepted},
             {number_value(fixed_point_at(place, 0), {})});
    } catch (const expr::refusal& why) {
      parser.refuse(why.cause, why.remedy);
    }
    return true;
  }

  std::vector<read_value> values(written.size());
  if (how.takes == operand::value || how.takes == operand::list) {
    const bool may_hold_numbers =
        !columns.is_typed() || described.values.is_number() || described.holds_numbers;
    // Where dates are not written in the cells as they are here, their text could never be equal.
    const bool needs_dates = how.accepted == condition::equal &&
                             (described.values.has_date() || !rules.format().empty());
    for (std::size_t i = 0; i < values.size(); ++i) {
      const std::string& text = written[i].text;
      values[i] =
          parser.read(written[i], rules.format(), may_hold_numbers && !rules.is_marker(text));
      if (date_time date; needs_dates && values[i].kind == test::text &&
                          read_date(text, {}, date) &&
                          scope.content_of(position).holds != column_content::text)
        values[i] = {test::instant, {}, {}, date};
    }
    if (how.asks_order() && values[0].kind == test::text && !written[0].text.empty()) {
      const column_content holds = scope.content_of(position).holds;
      const std::optional<read_value> typed = read_as(holds, written[0].text, how.accepted, rules);
      if (!typed && holds != column_content::text && holds != column_content::nothing) return false;
      if (!typed && (holds == column_content::nothing || is_digit(written[0].text[0])))
        scope.check_guess(position);
      values[0] = typed.value_or(values[0]);
    }
    added.kind = kind_of_all(values);
    // `unit = inf` may well be about a column of text.
    added.takes_text =
        !how.asks_order() && std::ranges::all_of(written, [](const value_text& each) {
          return sign_of_infinity(each.text) != 0;
        });
  }
  for (std::size_t i = 0; i < values.size(); ++i) {
    const bool is_flag = described.values.means == meaning::flag && added.kind == test::text;
    if (added.kind == test::contains || added.kind == test::text)
      values[i] = {test::text, is_flag ? fold_case(written[i].text) : written[i].text};
    if (added.kind == test::instant && !values[i].is_clock)
      place_in_zone(values[i].date, described.values, columns);
  }
  static_cast<column_input&>(added) =
      input_for(values.empty() ? read_value() : values[0], added.kind, position, columns);
  append(added, std::move(values));
  return true;
}

bool filter_plan::add(const expr::program& steps, expr::node_id test_node) {
  using expr::op;
  const expr::node& step = steps[test_node];
  if (step.does != op::compare && step.does != op::is_among) return false;
  auto accepted =
      step.does == op::compare ? static_cast<std::uint8_t>(step.parameter) : condition::equal;
  const bool is_reversed = step.does == op::compare && steps.constant_of(step.operands[0]);
  if (is_reversed)
    accepted = static_cast<std::uint8_t>((accepted & condition::equal) |
                                         (accepted & condition::less) << 2 | accepted >> 2);
  const expr::node& column = steps[step.operands[is_reversed ? 1 : 0]];
  const expr::node& other = steps[step.operands[is_reversed ? 0 : 1]];
  const std::optional<test> kind = test_of(column, accepted, steps.rules());
  if (!kind || (step.does == op::compare && other.does != op::constant)) return false;

  std::vector<read_value> values;
  for (const expr::value& each :
       step.does == op::compare
           ? steps.constants().subspan(other.parameter, 1)
           : steps.constants().subspan(step.low_parameter(), step.high_parameter())) {
    date_time date;
    if (kind == test::text && each.scale == expr::text_scale &&
        !steps.rules().is_marker(expr::text_in(each)))
      values.push_back({*kind, std::string(expr::text_in(each))});
    else if (kind == test::number && expr::has_units(each))
      values.push_back(number_value(each, {}));
    else if (expr::has_units(each) &&
             expr::to_date_time(each, kind == test::day ? seconds_per_day : 1, date))
      values.push_back({*kind, {}, {}, date});
    else
      return false;
  }
  append({column.input, *kind, accepted}, std::move(values));
  return true;
}

void filter_plan::append(condition added, std::vector<read_value> values) {
  for (read_value& value : values) {
    if (added.kind == test::day) value.numbers = {.low = value.date.days()};
    if (added.kind == test::instant)
      value.numbers = {.high = value.date.seconds(),
                       .low = static_cast<word>(value.date.nanosecond)};
  }
  std::ranges::sort(values, {}, [](const read_value& value) {
    return std::tie(value.text, value.numbers.high, value.numbers.low);
  });
  added.first_literal = static_cast<std::uint32_t>(literals_.size());
  added.literal_count = static_cast<std::uint32_t>(values.size());
  conditions_.push_back(added);
  for (const read_value& value : values) {
    literal& placed = literals_.emplace_back(value.numbers);
    placed.begin = static_cast<std::uint32_t>(texts_.size());
    placed.size = static_cast<std::uint32_t>(value.text.size());
    texts_ += value.text;
  }
}

void filter_plan::drop_missing(std::uint32_t column) {
  conditions_.push_back({{column}, test::missing, condition::less});
}

void filter_plan::require(std::uint32_t column) {
  append({{column}, test::number, condition::equal}, {number_value(expr::flag(true), {})});
}

}  // namespace twinfold::detail
