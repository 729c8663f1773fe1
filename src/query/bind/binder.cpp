#include "query/bind/binder.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "columns/cpu/integer_loops.hpp"
#include "core/text.hpp"
#include "query/bind/comparisons.hpp"
#include "query/expr/time_functions.hpp"

namespace twinfold::expr {
namespace {

constexpr std::string_view aggregate_names =
    "count sum avg mean min max median quantile quantile_cont var var_samp variance stddev "
    "stddev_samp first last count_distinct corr covar_samp arg_min arg_max min_by max_by mode "
    "string_agg total";

constexpr std::pair<std::string_view, unsigned> comparison_signs[] = {
    {"=", relation::equal},   {"!=", relation::less | relation::greater},
    {"<", relation::less},    {"<=", relation::less | relation::equal},
    {">", relation::greater}, {">=", relation::greater | relation::equal}};

bool is_listed(std::string_view name, std::string_view names) {
  return std::ranges::count(split(names, ' '), name) != 0;
}

/// Pairs of a test and its value, and then the value for all else.
term first_that_holds(const term_builder& build, const std::vector<node_id>& tests,
                      const std::vector<term>& values) {
  return build.choice(values, purpose::showing,
                      [=](std::span<const term> branches, wanted_form form) {
                        node_id found = branches.back().as(form);
                        for (std::size_t i = tests.size(); i-- > 0;)
                          found = build.add(op::choose, {tests[i], branches[i].as(form), found});
                        return found;
                      });
}

term bind_case(const bound_call& call) {
  const bool has_subject = call.name == "case of";
  std::vector<node_id> tests;
  std::vector<term> values;
  for (std::size_t i = has_subject ? 1 : 0; i + 1 < call.arguments.size(); i += 2) {
    tests.push_back(has_subject
                        ? compare(call.build, call.arguments[0], call.arguments[i], relation::equal)
                        : call.arguments[i].as(value_type::flag));
    values.push_back(call.arguments[i + 1]);
  }
  values.push_back(call.arguments.back());
  return first_that_holds(call.build, tests, values);
}

term calculate(const term_builder& build, std::string_view sign, const term& left,
               const term& right) {
  const bool is_sum = sign == "+" || sign == "-";
  if (is_sum)
    if (std::optional<term> time = add_times(build, left, right, sign == "-")) return *time;
  const auto made = [&](op does, value_facts facts, division_part part = {}) {
    return build.typed(
        build.add(does, {left.as(value_type::number), right.as(value_type::number)}, part),
        value_type::number, std::move(facts));
  };
  value_facts facts = left->facts.joined(right->facts);
  facts.order = {};
  if (is_sum) return made(sign == "+" ? op::add : op::subtract, facts);
  if (sign == "%") return made(op::divide_whole, facts, division_part::remainder);
  if (sign == "//") return made(op::divide_whole, {0}, division_part::quotient);
  if (sign != "*") return made(sign == "/" ? op::divide : op::pow, {.is_rounded = true});
  if (facts.places)
    facts.places = std::min(*left->facts.places + *right->facts.places, wide_digits);
  term::body product = made(op::multiply, facts).described();
  product.is_interval = left->is_interval || right->is_interval;
  return term(std::move(product));
}

term bind_arithmetic(const bound_call& call) {
  term found = call.arguments[0];
  for (const term& next : std::span(call.arguments).subspan(1))
    found = calculate(call.build, call.name, found, next);
  return found;
}

term bind_logic(const bound_call& call) {
  std::vector<node_id> tests;
  tests.reserve(call.arguments.size());
  for (const term& each : call.arguments) tests.push_back(each.as(value_type::flag));
  return call.flag(call.name == "not"
                       ? call.build.negation(tests[0])
                       : call.build.join(call.name == "and" ? op::both : op::either, tests));
}

std::optional<term> bind_operator(const bound_call& call) {
  const auto& [build, name, operands] = call;
  for (const auto& [sign, accepted] : comparison_signs)
    if (name == sign) return call.flag(compare(build, operands[0], operands[1], accepted));
  if (is_listed(name, "+ - * / // % ^ **")) return bind_arithmetic(call);
  if (is_listed(name, "and or not")) return bind_logic(call);
  if (name == "true" || name == "false") return call.flag(build.whole(name == "true" ? 1 : 0));
  if (name == "null") return build.null();
  if (name == "is null") return call.flag(build.is_missing(operands[0]));
  if (name == "in") return call.flag(is_in(build, operands));
  if (name == "case" || name == "case of") return bind_case(call);
  if (name == "unary minus")
    return calculate(build, "*", operands[0], call.whole_number(build.whole(-1)));
  if (name == "between")
    return call.flag(build.add(
        op::both, {compare(build, operands[0], operands[1], relation::greater | relation::equal),
                   compare(build, operands[0], operands[2], relation::less | relation::equal)}));
  if (name != "if") return std::nullopt;
  check_argument_count(name, operands.size(), 3, 3);
  return bind_case(call);
}

const function& function_named(const std::string& name) {
  std::vector<std::string> known{"if"};
  for (const std::string_view each : split(aggregate_names, ' ')) known.emplace_back(each);
  if (name.starts_with("::")) known.clear();
  for (const std::span<const function> listed : {plain_functions(), time_functions()}) {
    for (const function& each : listed) {
      if (is_listed(name, each.names)) return each;
      for (const std::string_view other : split(each.names, ' '))
        if (other.starts_with("::") == name.starts_with("::")) known.emplace_back(other);
    }
  }
  throw refusal{fmt::format("there is no {} {}", name.starts_with("::") ? "type" : "function",
                            quote_for_message(name)),
                fmt::format("The nearest are {}.", nearest_names(name, known, 3))};
}

term number_literal(const term_builder& build, const std::string& written) {
  if (scan_number(written).status != number_status::valid)
    throw refusal{"that number is out of range",
                  "A number may have up to 1000 digits, and an exponent from -400 to 400."};
  const decimal number = from_text(written);
  return build.typed(build.steps().constant(number), value_type::number,
                     {std::max(0, -number.exponent())});
}

term date_literal(const term_builder& build, const std::string& written) {
  date_time date;
  read_date(written, {}, date);
  const value_type type = date.has_offset ? value_type::instant
                          : date.has_time ? value_type::timestamp
                                          : value_type::date;
  const value constant = time_value(date, static_cast<time_reading>(time_parameter(type)));
  term::body made = build.typed(build.steps().constant(constant), type).described();
  made.is_bare_date = !date.has_time;
  return term(std::move(made));
}

}  // namespace

bool is_aggregate(std::string_view name) { return is_listed(name, aggregate_names); }

void check_argument_count(std::string_view name, std::size_t count, std::size_t fewest,
                          std::size_t most) {
  if (count >= fewest && count <= most) return;
  const std::string wanted = most == function::any_number ? fmt::format("at least {}", fewest)
                             : fewest == most             ? std::to_string(most)
                                                          : fmt::format("{} to {}", fewest, most);
  throw refusal{fmt::format("{} has {}", name, counted(count, "argument")),
                fmt::format("Give it {}.", wanted)};
}

const std::string& bound_call::literal(std::size_t index) const {
  if (arguments[index]->is != term::certainty::literal)
    throw refusal{fmt::format("argument {} of {} is not written out", index + 1, name),
                  "Give it as text in single quotes."};
  return arguments[index]->literal;
}

term binder::bind_unplaced(const syntax& written) {
  switch (written.is) {
    case syntax::kind::name:
    case syntax::kind::column_number: return bind_name(written);
    case syntax::kind::number: return number_literal(build_, written.text);
    case syntax::kind::text: return build_.literal(written.text);
    case syntax::kind::bare_date: return date_literal(build_, written.text);
    case syntax::kind::interval:
      return interval_of(build_, bind(written.arguments[0]), written.text);
    case syntax::kind::call: break;
  }
  if (is_aggregate(written.text)) return bind_aggregate(written);
  if (std::optional<term> known = bind_whole(written)) return *known;
  if (written.is_distinct || written.has_filter)
    throw refusal{"only an aggregate can have distinct or a filter", "Leave it out."};
  // A slip in the name comes before the errors that it causes in the arguments.
  if (written.text[0] >= 'a' && written.text[0] <= 'z' && !holds(written.text, ' ') &&
      !is_listed(written.text, "and or not true false null in case between if"))
    function_named(written.text);
  bound_call call{build_, written.text, {}};
  for (const syntax& each : written.arguments) call.arguments.push_back(bind(each));
  if (std::optional<term> found = bind_operator(call)) return *found;
  const function& found = function_named(written.text);
  check_argument_count(call.name, call.arguments.size(), found.fewest_arguments,
                       found.most_arguments);
  return found.bind(call);
}

term binder::bind(const syntax& written) {
  try {
    return bind_unplaced(written).at(written);
  } catch (const refusal& why) {
    written.refuse(why.cause, why.remedy);
  }
}

node_id binder::bind_test(const syntax& written) {
  const term test = bind(written);
  const value_type type = test.type_for(purpose::arithmetic);
  if (type != value_type::flag && test->is != term::certainty::null &&
      !(type == value_type::text && test->is == term::certainty::guessed))
    written.refuse(
        "it compares nothing",
        "Give a condition like 'fare >= 10' or 'fare is missing', all in quotes for the shell.");
  return test.as(value_type::flag);
}

}  // namespace twinfold::expr
