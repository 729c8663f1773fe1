// One operation on one row's values. This is all that the GPU runs, and what the cores fall back on
// for values that their vector loops do not take.
#pragma once
#include "query/expr/printing.hpp"
#include "query/expr/text_functions.hpp"

namespace twinfold::expr {

/// Below, at or above 0, for two numbers or two texts.
TWINFOLD_HOST_DEVICE inline value compare_values(const value& a, const value& b) {
  return a.scale == text_scale ? integer(compare_texts(text_in(a), text_in(b)))
                               : compare_numbers(a, b);
}

TWINFOLD_HOST_DEVICE inline value accepts(std::int64_t relations, const value& side) {
  return is_fault(side) ? side : flag((relations >> (sign_of(side) + 1) & 1) != 0);
}

TWINFOLD_HOST_DEVICE inline value read_column(const node& step, const column_view& column,
                                              std::size_t row, const cell_rules& rules) {
  if (column.is_null(row)) return missing_number();
  if (step.does == op::number_column) {
    value number = as_decimal(column.number(row));
    if (!has_units(number)) return number;
    number.scale += static_cast<int>(step.parameter);
    return without_trailing_zeros(number);
  }
  if (step.does == op::time_column) {
    if (step.input.units_per_day == 0 && rules.is_missing(column, row)) return missing_number();
    date_time date;
    return rules.read(column, step.input, row, date)
               ? time_value(date, static_cast<time_reading>(step.parameter))
               : unreadable();
  }
  const bytes cell = column.cell(row);
  const auto rule = static_cast<missing_text>(step.parameter);
  const bool is_absent =
      rule == missing_text::markers
          ? rules.is_marker(cell)
          : rule != missing_text::none && (cell.empty() || is_among_markers(cell, rules.markers()));
  return is_absent ? missing_number() : text_value(cell);
}

/// For the operations from `both` to `extreme`.
TWINFOLD_HOST_DEVICE inline value apply_logic(const node& step, const value& a, const value& b,
                                              const value& c) {
  switch (step.does) {
    case op::is_missing: return is_fault(a) ? a : flag(is_missing(a));
    case op::choose: return is_fault(a) ? a : is_true(a) ? b : c;
    case op::coalesce: return is_missing(a) ? b : a;
    case op::extreme: {
      if (is_fault(a) || is_missing(b)) return a;
      if (is_fault(b) || is_missing(a)) return b;
      const value side = compare_values(a, b);
      return is_fault(side) ? side : sign_of(side) * step.parameter >= 0 ? a : b;
    }
    default: {
      const bool settling = step.does == op::either;
      if ((has_units(a) && is_true(a) == settling) || (has_units(b) && is_true(b) == settling))
        return flag(settling);
      return is_fault(a) || has_units(b) ? a : b;
    }
  }
}

/// Where an operand is infinite, the other counts only by its sign.
TWINFOLD_HOST_DEVICE inline value apply_to_infinity(const node& step, const value& a,
                                                    const value& b) {
  const auto stand_in = [](const value& each) {
    return sign_of(each) * (each.scale == infinite_scale ? HUGE_VAL : 1);
  };
  const double x = stand_in(a);
  const double y = stand_in(b);
  const auto part = static_cast<division_part>(step.parameter);
  if (step.does == op::divide_whole && part == division_part::remainder)
    return std::isinf(x) ? missing_number() : a;
  return decimal_of(step.does == op::add        ? x + y
                    : step.does == op::subtract ? x - y
                    : step.does == op::multiply ? x * y
                                                : x / y);
}

TWINFOLD_HOST_DEVICE inline value apply_elementary(op does, double x, double y) {
  return rounded_value(does == op::ln ? ln_of(x) : does == op::exp ? exp_of({x}) : power_of(x, y));
}

/// For the operations from `add` to `correlation`.
TWINFOLD_HOST_DEVICE inline value apply_arithmetic(const node& step, const value& a, const value& b,
                                                   const value& c) {
  switch (step.does) {
    case op::round: {
      std::int64_t places = 0;
      return to_count(b, places) ? round_number(a, places) : out_of_range();
    }
    case op::sqrt:
      if (sign_of(a) < 0) return missing_number();
      return a.scale == infinite_scale ? a : rounded_quotient(a, integer(1), true);
    case op::ln:
    case op::exp:
    case op::pow: {
      double x = 0;
      double y = 0;
      if (!to_nearest_double(a, x) || (step.does == op::pow && !to_nearest_double(b, y)))
        return unfinished();
      return apply_elementary(step.does, x, y);
    }
    case op::correlation:
      if (sign_of(b) <= 0 || sign_of(c) <= 0 || a.scale == infinite_scale ||
          b.scale == infinite_scale || c.scale == infinite_scale)
        return missing_number();
      return correlation_of(a, b, c);
    default: break;
  }
  if (step.does >= op::divide_whole && sign_of(b) == 0) return missing_number();
  if (a.scale == infinite_scale || b.scale == infinite_scale) return apply_to_infinity(step, a, b);
  if (step.does == op::divide) return rounded_quotient(a, b, false);
  if (step.does == op::divide_whole)
    return divide_whole(a, b, static_cast<division_part>(step.parameter));
  return step.does == op::multiply ? multiply_numbers(a, b)
                                   : add_numbers(a, b, step.does == op::subtract);
}

/// For the operations from `part_of_date` to `to_instant`.
TWINFOLD_HOST_DEVICE inline value apply_to_time(const node& step, const value& a, const value& b,
                                                const cell_rules& rules) {
  date_time date;
  if (!to_date_time(a, step.does <= op::add_months ? seconds_per_day : 1, date))
    return out_of_range();
  if (step.does == op::part_of_date)
    return integer(part_of(date, static_cast<date_part>(step.parameter)));
  if (std::int64_t months = 0; step.does == op::add_months)
    return to_count(b, months) ? add_months(date, months) : out_of_range();
  date.has_offset = step.does == op::to_local;
  if (!rules.zone.place(date)) return out_of_range();
  return time_value(date, step.does == op::to_local ? time_reading::local : time_reading::instant);
}

/// A number that is too long is unfinished.
TWINFOLD_HOST_DEVICE inline value parse_text(const node& step, bytes text,
                                             const cell_rules& rules) {
  if (rules.is_marker(text)) return missing_number();
  if (step.does == op::parse_flag) return parse_flag(text);
  if (step.does == op::parse_time) {
    const auto reading = static_cast<time_reading>(step.parameter);
    date_time date;
    return rules.read(text, reading == time_reading::clock, date) ? time_value(date, reading)
                                                                  : unreadable();
  }
  if (const int sign = sign_of_infinity(text); sign != 0) return infinity(sign < 0);
  const value number = to_fixed_point(text, scan_number(strip_spaces(text)));
  if (number.scale == fixed_point::too_long || number.scale == fixed_point::out_of_range)
    return unfinished();
  return has_units(number) ? without_trailing_zeros(number) : number;
}

/// For the operations from `length` to `like`.
TWINFOLD_HOST_DEVICE inline value apply_to_text(const node& step, bytes text, const value& b,
                                                const value& c) {
  std::int64_t first = 0;
  std::int64_t last = 0;
  const bytes other = text_in(b);
  switch (step.does) {
    case op::length:
      return integer(step.parameter != 0 ? static_cast<std::int64_t>(text.size())
                                         : count_characters(text));
    case op::trim:
      return text_value(trim_text(text, other, (step.parameter & 1) != 0, step.parameter > 1));
    case op::substring:
      return to_count(b, first) && to_count(c, last) ? text_value(substring(text, first, last))
                                                     : out_of_range();
    case op::split_part:
      return to_count(c, last) ? text_value(split_part(text, other, last)) : out_of_range();
    case op::starts_with: return flag(text.substr(0, other.size()) == other);
    case op::ends_with:
      return flag(text.size() >= other.size() && text.substr(text.size() - other.size()) == other);
    case op::contains: return flag(text.contains(other));
    default: return flag(is_like(text, other));
  }
}

/// What operations read beside their operands.
struct surroundings {
  cell_rules rules;
  const value* constants;
};

TWINFOLD_HOST_DEVICE inline value search_among(const value& wanted, const value* sorted,
                                               std::uint32_t count) {
  while (count != 0) {
    const value side = compare_values(wanted, sorted[count / 2]);
    if (is_fault(side) || sign_of(side) == 0) return is_fault(side) ? side : flag(true);
    if (sign_of(side) > 0) sorted += count / 2 + 1;
    count = sign_of(side) > 0 ? (count - 1) / 2 : count / 2;
  }
  return flag(false);
}

/// For any operation with operands. One that it lacks must be a number. A result may be a double,
/// and is unfinished where the host must take over. `print_space` has `longest_print` bytes.
TWINFOLD_HOST_DEVICE inline value apply(const node& step, const value& a, const value& b,
                                        const value& c, const surroundings& around,
                                        char* print_space) {
  if (step.does <= op::extreme) return apply_logic(step, a, b, c);
  if (is_fault(a) || is_fault(b) || is_fault(c)) return is_fault(a) ? a : is_fault(b) ? b : c;
  if (is_missing(a) || is_missing(b) || is_missing(c)) return missing_number();
  if (step.does == op::compare) return accepts(step.parameter, compare_values(a, b));
  if (step.does == op::is_among)
    return search_among(a, around.constants + step.low_parameter(), step.high_parameter());
  if (step.does <= op::correlation) return apply_arithmetic(step, a, b, c);
  if (step.does <= op::to_instant) return apply_to_time(step, a, b, around.rules);
  if (step.does <= op::parse_time) return parse_text(step, text_in(a), around.rules);
  if (step.does == op::print)
    return backward_printer(print_space).print(a, static_cast<value_type>(step.parameter));
  return step.does <= op::like ? apply_to_text(step, text_in(a), b, c) : unfinished();
}

}  // namespace twinfold::expr
