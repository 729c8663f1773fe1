#include "query/bind/term.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <ranges>

#include "columns/cpu/integer_loops.hpp"
#include "core/text.hpp"
#include "query/expr/apply.hpp"
#include "twinfold/core/error.hpp"

namespace twinfold::expr {
namespace {

using certainty = term::certainty;

/// Nothing where the two have none in common. Text goes with nothing here.
std::optional<value_type> wider_type(value_type a, value_type b) {
  if (a == b || (has_date(a) && has_date(b))) return std::max(a, b);
  return std::max(a, b) <= value_type::flag ? std::optional(value_type::number) : std::nullopt;
}

time_reading reading_for(wanted_form form) {
  if (form.type == value_type::date)
    return form.drops_time ? time_reading::day : time_reading::whole_day;
  return form.type == value_type::timestamp ? time_reading::local
         : form.type == value_type::instant ? time_reading::instant
                                            : time_reading::clock;
}

}  // namespace

std::int64_t time_parameter(wanted_form form) {
  return static_cast<std::int64_t>(reading_for(form));
}

const char* describe(value_type type) {
  constexpr const char* names[] = {"a number",    "a flag",      "text",         "a date",
                                   "a timestamp", "a timestamp", "a time of day"};
  return names[static_cast<int>(type)];
}

std::size_t place_among(const std::vector<std::string>& order, const std::string& text) {
  const auto found = std::ranges::find(order, text);
  if (found == order.end())
    throw refusal{quote_for_message(text) + " is none of the column's ordered categories",
                  "Give one of those, or cast the column to text."};
  return static_cast<std::size_t>(found - order.begin());
}

value_facts value_facts::joined(const value_facts& other) const {
  const value_facts& zoned = zone.empty() ? other : *this;
  return {places && other.places ? std::max(places, other.places) : std::nullopt,
          is_rounded || other.is_rounded,
          counts != unit::none ? counts : other.counts,
          zoned.zone,
          zoned.zones,
          is_duration || other.is_duration,
          order ? order : other.order};
}

term term::at(const syntax& written) const {
  term placed = *this;
  placed.source_ = written.source;
  placed.place_ = written.place;
  return placed;
}

auto term::with_place(auto&& work) const {
  try {
    return work();
  } catch (const refusal& why) {
    if (source_) source_->refuse(place_, why);
    throw usage_error(why.cause, why.remedy);
  }
}

std::optional<value_type> term::natural(purpose asked_for) const {
  if (!shared_->naturals.contains(asked_for))
    shared_->naturals[asked_for] = with_place([&] {
      if (asked_for == purpose::ordering && described().facts.order)
        throw refusal{
            "an ordered category keeps its order only beside one of its values, or as a "
            "column of the input",
            "Compare it with a value in single quotes, or cast it with ::text."};
      return described().natural(asked_for);
    });
  return shared_->naturals[asked_for];
}

node_id term::as(wanted_form form) const {
  if (!shared_->settled.contains(form))
    shared_->settled.emplace(form, with_place([&] { return described().settle(form); }));
  return shared_->settled[form];
}

void term::check_guess() const {
  if (described().check_guess && !std::exchange(shared_->is_checked, true))
    described().check_guess();
}

value_type term::type_for(purpose asked_for) const {
  const value_type type = natural(asked_for).value_or(
      asked_for == purpose::arithmetic ? value_type::number : value_type::text);
  if ((type == value_type::text && asked_for == purpose::ordering) ||
      (type == value_type::number && asked_for == purpose::equality))
    check_guess();
  return type;
}

node_id term_builder::multiple_below(node_id number, node_id step) const {
  return add(op::divide_whole, {number, step}, division_part::multiple_below);
}

node_id term_builder::modulo(node_id number, std::int64_t step) const {
  return add(op::subtract, {number, multiple_below(number, whole(step))});
}

node_id term_builder::steps_below(node_id number, std::int64_t step) const {
  return add(op::divide_whole, {multiple_below(number, whole(step)), whole(step)},
             division_part::quotient);
}

node_id term_builder::join(op does, std::span<const node_id> operands,
                           std::int64_t parameter) const {
  if (operands.size() == 1) return operands[0];
  return add(does,
             {join(does, operands.first(operands.size() / 2), parameter),
              join(does, operands.subspan(operands.size() / 2), parameter)},
             parameter);
}

node_id term_builder::convert(node_id from, value_type type, wanted_form wanted) const {
  using enum value_type;
  const value_type to = wanted.type;
  const cell_rules& rules = steps_->rules();
  const auto in_zone = [&](op does, node_id time) {
    return rules.zone.is_set() ? add(does, {time}) : time;
  };
  if (type == to || (type == flag && to == number)) return from;
  if (type == instant && (to == text || to >= date))
    return convert(in_zone(op::to_local, from), timestamp, wanted);
  if (to == text) return add(op::print, {from}, type);
  if (type == text)
    return to <= flag ? add(to == number ? op::parse_number : op::parse_flag, {from})
                      : add(op::parse_time, {from}, reading_for(wanted));
  if (type == number && to == flag)
    return add(op::compare, {from, whole(0)}, relation::less | relation::greater);
  if (type == number && has_date(to) && rules.unix_units() != 0) {
    const node_id unit = steps_->constant(fixed_point_at(1, rules.unix_units() == 1 ? 0 : -3));
    return convert(add(op::multiply, {from, unit}), instant, wanted);
  }
  if (type == date && to > date)
    return convert(add(op::multiply, {from, whole(seconds_per_day)}), timestamp, wanted);
  if (type == timestamp && to == instant) return in_zone(op::to_instant, from);
  if (type == timestamp && to == date) return steps_below(from, seconds_per_day);
  if (type == timestamp && to == time) return modulo(from, seconds_per_day);
  throw refusal{fmt::format("this is {}, where {} is needed", describe(type), describe(to)),
                type == number
                    ? "For seconds from 1970, use to_timestamp() or --date-format unix."
                    : "Take a part of it, as with year() or epoch(), or subtract another."};
}

term term_builder::typed(node_id made, value_type type, value_facts facts) const {
  if (type == value_type::flag || type == value_type::date) facts.places = 0;
  return term({certainty::known, [=](purpose) { return type; },
               [=, *this](wanted_form form) { return convert(made, type, form); },
               std::move(facts)});
}

term term_builder::literal(const std::string& written) const {
  term::body made;
  made.is = certainty::literal;
  made.natural = [](purpose) { return std::nullopt; };
  made.settle = [=, *this](wanted_form form) {
    return convert(text(written), value_type::text, form);
  };
  made.literal = written;
  return term(std::move(made));
}

term term_builder::null() const {
  return term({certainty::null,
               [](purpose) { return std::nullopt; },
               [*this](wanted_form) { return missing(); },
               {0}});
}

bool term_builder::can_read(const std::string& literal, value_type type) const {
  const node parsing{
      type == value_type::number ? op::parse_number : op::parse_time, 1, {}, time_parameter(type)};
  return has_units(parse_text(parsing, literal, steps_->rules()));
}

std::optional<value_type> term_builder::common_type(std::span<const term> terms,
                                                    purpose asked_for) const {
  using enum value_type;
  std::optional<value_type> found;
  bool has_text = false;
  const auto widen = [&](value_type more, bool may_differ) {
    const std::optional<value_type> both = found ? wider_type(*found, more) : more;
    has_text |= more == text || (!both && may_differ);
    if (more == text || (!both && may_differ)) return;
    if (!both)
      throw refusal{fmt::format("{} does not go with {}", describe(*found), describe(more)),
                    "Cast one of them, as with ::text or ::date."};
    found = both;
  };
  const auto those = [&](certainty is) {
    return terms | std::views::filter([=](const term& each) { return each->is == is; });
  };

  for (const term& each : those(certainty::known)) widen(each.natural(asked_for).value(), false);
  const bool is_known = found.has_value();
  const bool takes_text = asked_for <= purpose::equality && !is_known;
  if (has_text && takes_text) return text;
  for (const term& each : those(certainty::guessed)) {
    if (is_known && !has_date(found)) break;
    const std::optional<value_type> guess =
        each.natural(is_known ? purpose::arithmetic : asked_for);
    if (guess && (!is_known || has_date(guess))) widen(*guess, takes_text);
  }
  for (const term& each : those(certainty::literal)) {
    const std::string& written = each->literal;
    if (!found && !has_text && asked_for == purpose::ordering)
      for (const value_type type : {time, instant, number})
        if (can_read(written, type)) found = type;
    if (!found || can_read(written, *found)) continue;
    if ((found == date || (found == number && steps_->rules().unix_units() != 0)) &&
        can_read(written, instant))
      found = instant;
    else
      has_text = true;
  }
  return has_text && (takes_text || !found) ? text : found;
}

value_type term_builder::meeting_type(std::span<const term> terms, value_type common) const {
  const auto is_local = [&](const term& each) {
    const std::optional<value_type> own =
        each->is == certainty::known ? each.natural(purpose::arithmetic) : std::nullopt;
    return has_date(own) && own != value_type::instant && !steps_->constant_of(each.as(*own));
  };
  return common == value_type::instant && !steps_->rules().zone.is_set() &&
                 std::ranges::any_of(terms, is_local)
             ? value_type::timestamp
             : common;
}

term term_builder::choice(
    const std::vector<term>& branches, purpose asked_for,
    const std::function<node_id(std::span<const term>, wanted_form)>& combine) const {
  term::body made{certainty::null, {}, {}, {0}};
  for (const term& each : branches) {
    made.is = std::min(made.is, each->is);
    made.facts = made.facts.joined(each->facts);
  }
  // Literals alone are text, as in `case when ... then 'a' else 'b' end`.
  const bool is_literal = made.is == certainty::literal;
  if (is_literal) made.is = certainty::guessed;
  made.check_guess = [=] { std::ranges::for_each(branches, &term::check_guess); };
  made.natural = [=, *this](purpose outer) {
    return is_literal ? value_type::text : common_type(branches, std::max(asked_for, outer));
  };
  made.settle = [=, *this, described = made](wanted_form form) {
    // The branches can be read as what is wanted, unless they have a type or must be ordered.
    const bool is_open = described.is != certainty::known &&
                         (form.type != value_type::text || asked_for != purpose::ordering);
    const value_type own =
        is_open ? form.type : described.natural(asked_for).value_or(value_type::text);
    if (own == value_type::text && asked_for == purpose::ordering) described.check_guess();
    const bool passes_form =
        own == form.type || (own == value_type::instant && form.type == value_type::timestamp);
    if (passes_form) return combine(branches, form);
    // An instant's text and its day are those of the time as it is written.
    const value_type through = own == value_type::instant ? value_type::timestamp : own;
    return convert(combine(branches, through), through, form);
  };
  return term(std::move(made));
}

term term_builder::only_if(node_id test, const term& kept) const {
  return choice({kept}, purpose::showing,
                [=, *this](std::span<const term> branches, wanted_form form) {
                  return add(op::choose, {test, branches[0].as(form), missing()});
                });
}

node_id term_builder::is_missing(const term& tested) const {
  return add(op::is_missing,
             {tested.as({tested.type_for(purpose::showing), missing_text::markers})});
}

column_type column_type_of(value_type type, const value_facts& facts, const std::string& zone) {
  switch (type) {
    case value_type::flag: return column_type("b");
    case value_type::date: return column_type("tdD");
    case value_type::timestamp: return column_type("tsu:");
    case value_type::instant: return column_type("tsu:" + (zone.empty() ? facts.zone : zone));
    case value_type::time: return column_type("ttu");
    case value_type::number:
      if (facts.is_rounded) return column_type("g");
      if (facts.places) return column_type(fmt::format("d:{},{}", wide_digits, *facts.places));
      [[fallthrough]];
    default: return column_type("u");
  }
}

}  // namespace twinfold::expr
