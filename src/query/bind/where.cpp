#include "query/bind/where.hpp"

#include <fmt/ranges.h>

#include "query/bind/plain_condition.hpp"

namespace twinfold::detail {
namespace {

using expr::syntax;
using plain_parts = condition_parser::parts;

constexpr const char* where_flag = "--where";

/// The way to split it that starts with a column's name, or else that seems to.
std::optional<plain_parts> plain_form(const condition_parser& parser,
                                      const std::optional<syntax>& parsed,
                                      const column_finder& columns) {
  const std::vector<plain_parts> all = parser.splits();
  const auto named =
      std::ranges::find_if(all, [&](const plain_parts& each) { return columns.has(each.name); });
  if (named != all.end()) return *named;
  if (all.empty() || !looks_like_field(all[0].name)) return std::nullopt;
  const std::vector<std::string> names = parsed ? parsed->names() : std::vector<std::string>();
  if (!names.empty() &&
      (columns.has_name(names[0]) || (holds(all[0].name, ' ') && names[0] != all[0].name)))
    return std::nullopt;
  const std::string first_word = all[0].name.substr(0, all[0].name.find(' '));
  return columns.has_name(first_word) && !columns.has_unlisted() ? std::nullopt
                                                                 : std::optional(all[0]);
}

/// The same in SQL's spelling, with `right` for its value.
std::string in_sql(const plain_parts& plain, std::string_view right) {
  return fmt::format("{} {} {}", expr::in_quotes(plain.name, '"'), plain.how->sign, right);
}

/// Whether the value of `written`, which starts with a column and a comparison, is about columns.
bool value_names_columns(const syntax& written, bool asks_order, const column_finder& columns) {
  const std::vector<std::string> all = written.names();
  const std::span names = std::span(all).subspan(std::min<std::size_t>(1, all.size()));
  const auto is_column = [&](const std::string& name) { return columns.has_name(name); };
  // A lone word is more likely a value than a column in another case.
  if (!asks_order && written.arguments.size() == 2 &&
      written.arguments[1].is == syntax::kind::name && !written.calls("and") &&
      !written.calls("or"))
    return columns.has_exact_name(written.arguments[1].text);
  const bool joins_tests = (written.calls("and") || written.calls("or")) &&
                           written.arguments.back().is != syntax::kind::name;
  return std::ranges::any_of(names, is_column) &&
         (asks_order || joins_tests || std::ranges::all_of(names, is_column));
}

/// For a column that the query computes, whose type then says what the values are.
std::string with_quoted_values(const condition_parser& parser, const plain_parts& plain,
                               const cell_rules& rules) {
  if (plain.how->takes == operand::none) return in_sql(plain, "");
  std::vector<std::string> values;
  for (const value_text& each : parser.values(plain.right, plain.how->takes == operand::list)) {
    const bool is_typed = plain.how->takes != operand::text &&
                          parser.read(each, rules.format(), false).kind != condition::test::text;
    values.push_back(is_typed && expr::try_parse("", each.text) ? each.text
                                                                : expr::in_quotes(each.text, '\''));
  }
  return in_sql(plain, plain.how->takes == operand::list
                           ? fmt::format("({})", fmt::join(values, ", "))
                           : values[0]);
}

/// `city not in Oslo,Bern` splits at its `in`, and this is the rest without the `not`.
std::optional<plain_parts> without_not(const plain_parts& split) {
  constexpr std::string_view word = " not";
  if (split.how->takes != operand::list || !fold_case(split.name).ends_with(word))
    return std::nullopt;
  std::string_view name =
      strip_spaces(std::string_view(split.name).substr(0, split.name.size() - word.size()));
  if (name.size() >= 2 && name.starts_with('"') && name.ends_with('"'))
    name = name.substr(1, name.size() - 2);
  return plain_parts{std::string(name), split.how, split.right};
}

/// Like `date '2026-01-31'` or `sqrt(2)`, which no cell of numbers or dates could equal as text.
bool is_constant_call(const syntax& written) {
  if (written.arguments.size() != 2 || written.names().size() != 1) return false;
  const syntax& value = written.arguments[1];
  return value.is == syntax::kind::call && !value.arguments.empty() &&
         !holds("+-*/%^u", value.text[0]);
}

}  // namespace

void add_tested_column(std::string_view condition, table_hints& hints) {
  asked_column tested;
  for (const auto& each : condition_parser(condition).splits()) {
    if (tested.spellings.empty() && scan_number(each.right).status == number_status::valid)
      tested.needs = asked_column::content::numbers;
    tested.spellings.push_back(each.name);
    if (const std::optional<plain_parts> list = without_not(each))
      tested.spellings.push_back(list->name);
  }
  if (const std::optional<syntax> parsed = expr::try_parse(where_flag, condition)) {
    if (parsed->names().empty() && !tested.spellings.empty() &&
        !looks_like_field(tested.spellings[0]))
      return;
    if (!parsed->names().empty()) tested.spellings.push_back(parsed->names()[0]);
  }
  if (!tested.spellings.empty()) hints.add(std::move(tested));
}

bool where_binder::add(std::string_view text) {
  column_finder& columns = scope_.columns();
  const condition_parser parser(text);
  const auto add_expression = [&](const syntax& written) {
    add(written);
    return true;
  };
  const std::optional<syntax> parsed = expr::try_parse(where_flag, text);
  for (const plain_parts& each : parsed ? std::vector<plain_parts>() : parser.splits())
    if (const auto list = without_not(each);
        list && !columns.has_name(each.name) && columns.has(list->name))
      return add_expression(
          expr::parse(where_flag, "not " + with_quoted_values(parser, *list, columns.rules())));
  const std::optional<plain_parts> plain = plain_form(parser, parsed, columns);
  if (!plain) return add_expression(expr::parse(where_flag, text));

  const auto& [name, how, right] = *plain;
  const std::optional<syntax> in_full =
      parsed && !parsed->names().empty() && parsed->names()[0] == name
          ? parsed
          : expr::try_parse(where_flag, in_sql(*plain, right));
  if (in_full && value_names_columns(*in_full, how->asks_order(), columns))
    return add_expression(*in_full);
  const bool is_bare = !right.empty() && !is_quote(right[0]) && how->takes != operand::list;
  if (is_bare && (how->asks_order() ? columns.has_name(right) : columns.has_exact_name(right)) &&
      !could_be_number(right) && right[0] != '#' && !is_digit(right[0]))
    return add_expression(expr::parse(where_flag, in_sql(*plain, expr::in_quotes(right, '"'))));

  const std::size_t position = columns.find_one(name).position;
  try {
    if (column_finder::is_added(position)) {
      if (in_full && (how->asks_order() || is_constant_call(*in_full)) &&
          in_full->names().size() == 1)
        return add_expression(*in_full);
      return add_expression(
          expr::parse(where_flag, with_quoted_values(parser, *plain, columns.rules())));
    }
    if (in_full && is_constant_call(*in_full) && how->takes == operand::value &&
        scope_.content_of(position).holds != column_content::text)
      return add_expression(*in_full);
    if (simple_.add(parser, position, *how, right, scope_)) {
      if (is_bare && how->accepted == (condition::less | condition::greater) && holds(right, ','))
        columns.warnings.push_back(
            fmt::format("--where {} compares with the one text {}. To leave out several, write {} "
                        "not in ('a', 'b').",
                        quote_for_message(text), quote_for_message(right), printable(name)));
      return false;
    }
  } catch (const usage_error&) {
    // Such as two conditions in one. But 01/02/2026 is a date in the wrong form, and no quotient.
    const std::string folded = fold_case(right);
    const bool is_joined =
        folded.find(" and ") != std::string::npos || folded.find(" or ") != std::string::npos;
    if (is_other_date(right) || could_be_number(right) ||
        (!is_joined && (!in_full || looks_like_field(right))))
      throw;
    return add_expression(in_full ? *in_full : expr::parse(where_flag, text));
  }
  if (in_full) return add_expression(*in_full);
  const column_content holds = scope_.content_of(position).holds;
  parser.refuse(
      fmt::format("column {} holds {}, and {} is none", quote_for_message(name),
                  holds == column_content::numbers  ? "numbers"
                  : holds == column_content::clocks ? "times of day"
                                                    : "dates",
                  quote_for_message(right)),
      fmt::format("Give a value of that kind. To order them as text, write {}::text and put "
                  "the value in single quotes.",
                  printable(name)));
}

void where_binder::add(const syntax& condition) {
  for (const syntax* each : condition.conjuncts()) add(scope_.bind_test(*each));
}

void where_binder::add(expr::node_id test) {
  const expr::program& steps = scope_.build().steps();
  if (!added_.insert(test).second) return;
  if (const expr::node step = steps[test]; step.does == expr::op::both) {
    add(step.operands[0]);
    add(step.operands[1]);
  } else if (!simple_.add(steps, test)) {
    rest_.push_back(test);
  }
}

// A part that is missing fails the row, as one that is false does, so no fault in another counts.
std::optional<expr::node_id> where_binder::rest() const {
  if (rest_.size() <= 1) return rest_.empty() ? std::nullopt : std::optional(rest_[0]);
  const expr::term_builder& build = scope_.build();
  std::vector<expr::node_id> tests;
  tests.reserve(rest_.size());
  for (const expr::node_id each : rest_)
    tests.push_back(build.add(expr::op::coalesce, {each, build.whole(0)}));
  return build.join(expr::op::both, tests);
}

}  // namespace twinfold::detail
